// The search field, and the walk from one match to the next.
"use strict";
/* exported Search */

class Search {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
		this.field = inputById("search");
		/** @type {(() => Box)[] | null} The matches in the order of the walk, once it has begun. */
		this.stops = null;
		this.position = -1;
		/** The zoom that the walk began in. */
		this.base = page.zoomed;
		this.field.oninput = () => page.choose({search: this.field.value}, "search");
		this.field.onchange = () => {
			page.address.step = "";
		};
		byId("next-match").onclick = () => this.walk(1);
		byId("previous-match").onclick = () => this.walk(-1);
	}

	startOver() {
		this.stops = null;
		this.position = -1;
	}

	/** The matching boxes of the zoom, the widest first. */
	drawnMatches() {
		const {graph, matches, zoomed} = this.page;
		return graph.rows.slice(zoomed.depth).flatMap(row => row.filter(({box}) => box && matches && matches.functions[box.fn]))
			.sort((a, b) => b.width - a.width).flatMap(({box}) => box || []);
	}

	/** Scrolls to the widest match, unless one is in sight. */
	bringIntoSight() {
		const viewport = this.page.graph.viewport, [first, last] = viewport.depths;
		const boxes = this.page.matches ? this.drawnMatches() : [];
		if (boxes.length && !boxes.some(({depth}) => depth >= first && depth <= last))
			viewport.reveal(boxes[0].depth);
	}

	/** The drawn matches, of a recursion only the outermost; then the heaviest box of each function that has none drawn. */
	findStops() {
		const {boxes, matches} = this.page, drawn = this.drawnMatches(), seen = new Set(drawn.map(box => box.fn));
		const others = boxes.heaviestOfEach(fn => Boolean(matches && matches.functions[fn]) && !seen.has(fn));
		return [...drawn.filter(box => !box.recursAfter(this.page.zoomed.depth)).map(box => () => box), ...others];
	}

	/**
	 * The zoom in which a box can be seen.
	 * @param {Box} box
	 */
	zoomFor(box) {
		const LEAST_PIXELS = 3, LEAST_SHARE = 0.04, {scale, graph} = this.page, width = scale.widthOf(box.amount);
		let zoom = box;
		for (let outer = /** @type {Box | null} */ (box); outer; outer = outer.parent) {
			const share = width / scale.widthOf(outer.amount);
			if (outer === this.base && share * graph.canvas.clientWidth >= LEAST_PIXELS)
				return outer;
			zoom = share >= LEAST_SHARE ? outer : zoom;
		}
		return zoom;
	}

	/** @param {number} direction 1 or -1 */
	walk(direction) {
		const page = this.page;
		if (!this.stops) {
			this.base = page.zoomed;
			this.stops = this.findStops();
		}
		const count = this.stops.length;
		if (count) {
			this.position = ((this.position < 0 && direction < 0 ? 0 : this.position) + direction + count) % count;
			const box = this.stops[this.position]();
			page.choose({zoom: this.zoomFor(box).path()}, "match");
			if (!page.graph.placeOf(box))
				page.choose({zoom: box.path()}, "match");
			page.cursor.park(box);
		}
		this.draw();
	}

	draw() {
		const {choices, matches, scale, profile, selected} = this.page;
		const count = matches ? matches.functions.filter((isMatch, fn) => isMatch && !selected.totalByFunction.isEmpty(fn)).length : 0;
		let text = !matches ? "" : matches.isInvalid ? "No match, and not a regular expression" : "No match";
		if (matches && count) {
			const share = scale.isComparison ? scale.describe(matches.amount) : `${scale.percent(matches.amount.bothWeights)} matched`;
			text = `${profile.about.mergedShare ? "≥ " : ""}${share} in ${counted(count, "function")}` +
				(matches.isPattern ? ", by regular expression" : "");
		}
		if (this.field.value !== choices.search)
			this.field.value = choices.search;
		this.field.setAttribute("aria-invalid", String(Boolean(matches) && !count));
		byId("matched").textContent = byId("matched").title = text;
		byId("match-number").textContent = !this.stops || !count ? "" : !this.stops.length ? "None in this graph" :
			`${formatCount(this.position + 1)} of ${formatCount(this.stops.length)}`;
		byId("legend").hidden = Boolean(matches);
		inputById("next-match").disabled = inputById("previous-match").disabled = !count;
	}
}
