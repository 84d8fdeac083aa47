// The box that the mouse or the arrow keys point at.
"use strict";
/* exported Cursor */

class Cursor {
	/** @param {Page} page */
	constructor(page) {
		const canvas = page.graph.canvas;
		this.page = page;
		/** @type {Box | null} */
		this.box = null;
		/** The function whose every box is outlined; 0 for none. */
		this.fn = 0;
		/** Whether it stays until it is moved, wherever the mouse is. */
		this.isParked = false;
		canvas.onmousemove = event => this.hover(event);
		canvas.onmouseleave = () => {
			if (!this.isParked)
				this.point(null);
		};
		canvas.onclick = singleClick(event => this.click(event));
		canvas.onfocus = () => {
			if (canvas.matches(":focus-visible") && !this.box)
				this.park(this.firstInSight());
		};
		canvas.onblur = hideTooltip;
	}

	/** @param {Box | null} box */
	point(box, fn = box ? box.fn : 0) {
		this.box = box;
		this.fn = fn;
		this.isParked = false;
		hideTooltip();
		this.page.status.draw();
		this.page.graph.draw();
	}

	/**
	 * Points at a box as the mouse would, and brings it into sight.
	 * @param {Box | null} box
	 */
	park(box) {
		if (box)
			this.page.graph.viewport.reveal(box.depth);
		this.point(box);
		this.isParked = Boolean(box);
		this.showParked();
	}

	showParked() {
		const graph = this.page.graph, placed = this.box && graph.placeOf(this.box), [first, last] = graph.viewport.depths;
		if (!this.box || !placed || this.box.depth < first || this.box.depth > last)
			return hideTooltip();
		const corner = graph.canvas.getBoundingClientRect(), top = corner.y + graph.viewport.topOf(this.box.depth);
		showTooltip(this.page, this.box, corner.x + placed.x + Math.min(placed.width / 2, 200), top + ROW_HEIGHT / 2);
	}

	/** After the graph has moved under it. */
	drift() {
		if (!this.isParked)
			return this.point(null, this.box ? 0 : this.fn);
		this.page.graph.draw();
		this.showParked();
	}

	/** After any choice: a parked cursor stays on its box, if that is still drawn. */
	recover() {
		const {boxes, graph} = this.page, old = this.box;
		if (!old || !this.isParked)
			return this.drift();
		const path = old.path(), found = boxes.follow(path), [first, last] = graph.viewport.depths;
		const isKept = found.fn === old.fn && graph.placeOf(found) && found.depth >= first && found.depth <= last;
		this.park(document.activeElement !== graph.canvas ? null : isKept ? found : this.firstInSight());
	}

	/** The widest box of the row in sight that is nearest the zoomed one. */
	firstInSight() {
		const {graph, zoomed} = this.page, [first, last] = graph.viewport.depths;
		return this.widestOf(graph.boxesAt(Math.max(first, Math.min(last, zoomed.depth))));
	}

	/** @param {Box[]} boxes @returns {Box | null} */
	widestOf(boxes) {
		const scale = this.page.scale;
		return boxes.sort((a, b) => scale.widthOf(b.amount) - scale.widthOf(a.amount))[0] || null;
	}

	/** @param {MouseEvent} event */
	hover(event) {
		const graph = this.page.graph, box = graph.boxAt(event);
		if (box !== this.box || this.isParked)
			this.point(box);
		graph.canvas.style.cursor = box ? "pointer" : "";
		if (box)
			showTooltip(this.page, box, event.clientX, event.clientY);
	}

	/** @param {MouseEvent} event */
	click(event) {
		const box = this.page.graph.boxAt(event);
		if (box)
			this.page.choose(event.altKey ? {focus: box.fn, zoom: []} : {zoom: box.path()});
	}

	/** @param {Box} from @param {string} key an arrow */
	neighbourOf(from, key) {
		const {graph, choices} = this.page;
		if (key === "ArrowLeft" || key === "ArrowRight") {
			const row = graph.boxesAt(from.depth);
			return row[row.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)];
		}
		if ((key === "ArrowUp") === choices.isInverted)
			return from.parent;
		return this.widestOf(graph.boxesAt(from.depth + 1).filter(box => box.parent === from));
	}

	/** @param {string} key an arrow */
	move(key) {
		const box = this.box ? this.neighbourOf(this.box, key) || this.box : this.firstInSight();
		this.page.graph.canvas.focus({preventScroll: true});
		this.park(box);
	}
}
