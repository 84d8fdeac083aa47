// Draws the boxes, and follows the pointer and the keyboard's cursor over them.
"use strict";
/* exported Graph */

const ROW_HEIGHT = 18, NARROWEST_BOX = 0.5, LABEL_PADDING = 4;
/** After each this many boxes, the rows that follow draw only those twice as wide. */
const BOXES_IN_BUDGET = 50000;

/**
 * With no box, it is a run of those too narrow to draw, which a gap would pass off as their parent's own time.
 * @typedef {{box: Box | null, x: number, width: number}} Placed
 */

/**
 * The telling part of a C++ or Rust name is its end, so parameters and outer scopes go first.
 * @param {string} name @param {number} room in characters
 */
function shorten(name, room) {
	if (name.length > room && name.includes("::") && !name.includes("operator")) {
		let depth = 0, bare = "";
		for (const character of name) {
			depth += Number("<(".includes(character));
			bare += depth ? "" : character;
			depth -= Number(depth > 0 && ">)".includes(character));
		}
		const scopes = bare.split("::").filter(Boolean);
		while (scopes.length > 1 && scopes.join("::").length > room)
			scopes.shift();
		name = scopes.join("::") || name;
	}
	return name.length > room ? `${name.slice(0, room - 1)}…` : name;
}

class Graph {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
		this.canvas = byId("graph");
		this.scroller = byId("scroller");
		/** @type {Placed[][]} By depth, from the left. */
		this.rows = [];
		/** @type {Box | null} */
		this.cursor = null;
		/** The function whose every box is outlined; 0 for none. */
		this.outlined = 0;
		this.isRetrying = false;
		this.canvas.onmousemove = event => this.hover(event);
		this.canvas.onmouseleave = () => this.point(null);
		this.canvas.onclick = event => this.click(event);
		this.scroller.onscroll = () => this.draw();
	}

	layOut() {
		const {zoomed, boxes, scale} = this.page, width = this.canvas.clientWidth;
		const pixelsPerWeight = width / scale.widthOf(zoomed.amount);
		this.rows = [];
		for (let box = /** @type {Box | null} */ (zoomed); box && scale.widthOf(box.amount); box = box.parent)
			this.rows.push([{box, x: 0, width}]);
		this.rows.reverse();
		for (let row = this.rows[zoomed.depth] || [], count = 0; row.length; count += row.length) {
			const narrowest = NARROWEST_BOX * 2 ** Math.floor(count / BOXES_IN_BUDGET);
			/** @type {Placed[]} */
			const next = [];
			for (const {box, x} of row) {
				if (box)
					this.placeAll(boxes.childrenOf(box), x, pixelsPerWeight, narrowest, next);
			}
			if (next.length)
				this.rows.push(next);
			row = next;
		}
		byId("extent").style.height = `${(this.rows.length + 1) * ROW_HEIGHT}px`;
		this.canvas.style.height = `${this.scroller.clientHeight}px`;
		if (width !== this.canvas.clientWidth && !this.isRetrying) { // a scroll bar came or went
			this.isRetrying = true;
			this.layOut();
			this.isRetrying = false;
		}
	}

	/** @param {Box[]} siblings @param {number} x @param {number} pixelsPerWeight @param {number} narrowest @param {Placed[]} row */
	placeAll(siblings, x, pixelsPerWeight, narrowest, row) {
		/** @type {Placed | null} */
		let narrowRun = null;
		for (const box of siblings) {
			const width = this.page.scale.widthOf(box.amount) * pixelsPerWeight;
			if (width >= narrowest) {
				narrowRun = null;
				row.push({box, x, width});
			} else if (narrowRun) {
				narrowRun.width += width;
			} else {
				row.push(narrowRun = {box: null, x, width});
			}
			x += width;
		}
	}

	/**
	 * From the top of the canvas.
	 * @param {number} depth
	 */
	topOf(depth) {
		const top = this.page.choices.isInverted ? depth * ROW_HEIGHT : this.scroller.scrollHeight - (depth + 1) * ROW_HEIGHT;
		return top - Math.round(this.scroller.scrollTop);
	}

	/** @param {number} y */
	depthAt(y) {
		const rowsDown = Math.floor((y - this.topOf(0)) / ROW_HEIGHT);
		return this.page.choices.isInverted ? rowsDown : -rowsDown;
	}

	/** Puts the zoomed box near the edge that the graph grows from. */
	scrollToZoom() {
		const CALLERS_SHOWN = 3, skipped = Math.max(0, this.page.zoomed.depth - CALLERS_SHOWN) * ROW_HEIGHT;
		const room = this.scroller.scrollHeight - this.scroller.clientHeight;
		this.scroller.scrollTop = this.page.choices.isInverted ? skipped : room - skipped;
	}

	draw() {
		const pen = penFor(this.canvas), height = this.canvas.clientHeight;
		const characterWidth = pen.measureText("m").width;
		const edges = [this.depthAt(0), this.depthAt(height)];
		for (let depth = Math.min(...edges); depth <= Math.max(...edges); depth++) {
			const y = this.topOf(depth);
			(this.rows[depth] || []).forEach(placed => this.drawBox(pen, placed, y, characterWidth));
		}
		if (!this.rows.length) {
			pen.fillStyle = this.page.paints.faint;
			pen.textAlign = "center";
			pen.fillText("There are no samples in this selection.", this.canvas.clientWidth / 2, height / 2);
		}
	}

	/** @param {CanvasRenderingContext2D} pen @param {Placed} placed @param {number} y @param {number} characterWidth */
	drawBox(pen, {box, x, width}, y, characterWidth) {
		const {paints, scale, matches, zoomed, profile} = this.page, height = ROW_HEIGHT - 1;
		const isMatch = box && matches && matches.functions[box.fn];
		const isFaded = !isMatch && box && (matches || box.depth < zoomed.depth);
		if (width >= 3) { // whole pixels make a sharp gap
			const right = Math.round(x + width) - 1;
			x = Math.round(x);
			width = right - x;
		}
		pen.globalAlpha = isFaded ? 0.4 : 1;
		pen.fillStyle = !box ? paints.narrow : isMatch ? paints.plain("match") : paints.ofBox(box, scale);
		const isMixed = box && scale.isWall && !isMatch && box.amount.weight;
		const offCpuWidth = isMixed ? width * box.amount.otherWeight / box.amount.bothWeights : 0;
		pen.fillRect(x + offCpuWidth, y, width - offCpuWidth, height);
		if (!box)
			return;
		if (offCpuWidth) {
			pen.fillStyle = paints.plain("offCpu");
			pen.fillRect(x, y, offCpuWidth, height);
		}
		pen.globalAlpha = isFaded ? 0.75 : 1;
		this.drawLabel(pen, profile.functions[box.fn].name, x, y, width - 1.5 * LABEL_PADDING, characterWidth);
		if (box === this.cursor || (this.outlined && box.fn === this.outlined)) {
			pen.globalAlpha = 1;
			pen.strokeStyle = paints.text;
			pen.lineWidth = box === this.cursor ? 2 : 1;
			pen.strokeRect(x + pen.lineWidth / 2, y + pen.lineWidth / 2, Math.max(0, width - pen.lineWidth), height - pen.lineWidth);
		}
	}

	/**
	 * @param {CanvasRenderingContext2D} pen @param {string} name
	 * @param {number} x @param {number} y @param {number} room @param {number} characterWidth
	 */
	drawLabel(pen, name, x, y, room, characterWidth) {
		const fitting = Math.floor(room / characterWidth);
		if (fitting < Math.min(3, name.length))
			return;
		pen.fillStyle = this.page.paints.label;
		pen.fillText(shorten(name, fitting), x + LABEL_PADDING, y + ROW_HEIGHT - 5, room);
	}

	/** @param {MouseEvent} event */
	boxAt({offsetX, offsetY}) {
		const row = this.rows[this.depthAt(offsetY)];
		const placed = row && row.find(({x, width}) => offsetX >= x && offsetX < x + width);
		return placed ? placed.box : null;
	}

	/** @param {Box | null} box */
	point(box) {
		hideTooltip();
		if (box === this.cursor)
			return;
		this.cursor = box;
		showStatus(this.page, box);
		this.outline(box ? box.fn : 0);
	}

	/** @param {number} fn */
	outline(fn) {
		this.outlined = fn;
		this.draw();
	}

	/** @param {MouseEvent} event */
	hover(event) {
		const box = this.boxAt(event);
		this.point(box);
		this.canvas.style.cursor = box ? "pointer" : "";
		if (box)
			showTooltip(this.page, box, event);
	}

	/** @param {MouseEvent} event */
	click(event) {
		const box = this.boxAt(event);
		if (box)
			this.page.choose(event.altKey ? {focus: box.fn, zoom: []} : {zoom: box.path()});
	}

	/** @param {Box} from @param {string} key an arrow */
	neighbourOf(from, key) {
		/** @param {number} depth */
		const boxesAt = depth => (this.rows[depth] || []).flatMap(placed => placed.box || []);
		if (key === "ArrowLeft" || key === "ArrowRight") {
			const row = boxesAt(from.depth);
			return row[row.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)];
		}
		if ((key === "ArrowUp") === this.page.choices.isInverted)
			return from.parent;
		const scale = this.page.scale, children = boxesAt(from.depth + 1).filter(box => box.parent === from);
		return children.sort((a, b) => scale.widthOf(b.amount) - scale.widthOf(a.amount))[0];
	}

	/** @param {string} key an arrow */
	move(key) {
		const box = this.cursor ? this.neighbourOf(this.cursor, key) || this.cursor : this.page.zoomed;
		const top = this.topOf(box.depth);
		this.scroller.scrollTop += Math.min(top, 0) + Math.max(top + ROW_HEIGHT - this.scroller.clientHeight, 0);
		this.canvas.focus({preventScroll: true});
		this.point(box);
	}
}
