// Lays the boxes out in rows, and draws them.
"use strict";
/* exported Graph */

const NARROWEST_BOX = 0.5, LABEL_PADDING = 4;
/** After each this many boxes, the rows that follow draw only those twice as wide. */
const BOXES_IN_BUDGET = 50000;

/**
 * With no box, it is a run of those too narrow to draw, which a gap would pass off as their parent's own time.
 * @typedef {{box: Box | null, x: number, width: number}} Placed
 */

/**
 * As labels.h has it for the picture; a test holds the two together.
 * @param {string} whole @param {number} room in characters
 */
function shortenDotted(whole, room) {
	const [, name = whole, file] = /^(?:py|js)::([^:]*)(?::(.*))?/s.exec(whole) || [];
	const withFile = file && `${name}:${file.slice(file.lastIndexOf("/") + 1)}`;
	if (withFile && withFile.length <= room)
		return withFile;
	let start = 0;
	for (let at = 0, depth = 0; at + 1 < name.length && name.length - start > room; at++) {
		depth += Number("[(".includes(name[at])) - Number(depth > 0 && "])".includes(name[at]));
		if (!depth && "./".includes(name[at]))
			start = at + 1;
	}
	return name.slice(start);
}

/**
 * The telling part of a name is the function's own, so paths, parameters and outer scopes go first.
 * @param {{name: string, kind: string}} fn @param {number} room in characters
 */
function shorten({name, kind}, room) {
	if (name.length > room && ["python", "java", "javascript", "go"].includes(kind))
		return clipped(shortenDotted(name, room), room);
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
	return clipped(name, room);
}

class Graph {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
		this.canvas = byId("graph");
		this.viewport = new Viewport(page, this);
		/** @type {Placed[][]} By depth, from the left. */
		this.rows = [];
		this.width = 0;
		this.viewport.scroller.onscroll = () => {
			if (this.viewport.takeScroll())
				page.cursor.drift();
		};
		new ResizeObserver(() => {
			if (this.width !== this.canvas.clientWidth)
				this.layOut();
			else if (this.viewport.height !== this.viewport.scroller.clientHeight)
				this.viewport.fit();
			else
				return;
			if (this.viewport.isUnmoved)
				this.viewport.open();
			page.timeline.draw();
			page.cursor.drift();
		}).observe(this.viewport.scroller, {box: "border-box"});
	}

	layOut() {
		this.placeRows();
		this.viewport.fit();
		if (this.width !== this.canvas.clientWidth) { // a scroll bar came or went
			this.placeRows();
			this.viewport.fit();
		}
	}

	placeRows() {
		const {zoomed, boxes, scale} = this.page, width = this.width = this.canvas.clientWidth;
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

	draw() {
		const pen = penFor(this.canvas), height = this.canvas.clientHeight;
		const characterWidth = pen.measureText("m").width;
		const edges = [this.viewport.depthAt(0), this.viewport.depthAt(height)];
		for (let depth = Math.min(...edges); depth <= Math.max(...edges); depth++) {
			const y = this.viewport.topOf(depth);
			(this.rows[depth] || []).forEach(placed => this.drawBox(pen, placed, y, characterWidth));
		}
		this.drawCursor(pen);
		byId("rows-in-sight").textContent = this.viewport.describe();
		if (!this.rows.length) {
			pen.fillStyle = this.page.paints.faint;
			pen.textAlign = "center";
			const mayBeMerged = this.page.profile.about.mergedShare && this.page.choices.focus;
			const text = mayBeMerged ? "Any calls of it in this selection are in [merged]." : "There are no samples in this selection.";
			pen.fillText(text, this.canvas.clientWidth / 2, height / 2);
		}
	}

	/** @param {CanvasRenderingContext2D} pen @param {Placed} placed @param {number} y @param {number} characterWidth */
	drawBox(pen, {box, x, width}, y, characterWidth) {
		const {paints, scale, matches, zoomed, profile, cursor} = this.page, height = ROW_HEIGHT - 1;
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
		this.drawLabel(pen, profile.functions[box.fn], x, y, width - 1.5 * LABEL_PADDING, characterWidth);
		if (cursor.fn && box.fn === cursor.fn) {
			pen.globalAlpha = cursor.box ? 0.45 : 1; // so that the cursor stands out in a recursion
			pen.strokeStyle = paints.text;
			pen.strokeRect(x + 0.5, y + 0.5, Math.max(0, width - 1), height - 1);
		}
	}

	/**
	 * A ring outside the box, so that it shows around the narrowest too.
	 * @param {CanvasRenderingContext2D} pen
	 */
	drawCursor(pen) {
		const box = this.page.cursor.box, placed = box && this.placeOf(box);
		if (!box || !placed)
			return;
		const left = Math.max(1, Math.round(placed.x) - 1), right = Math.min(this.width - 1, Math.round(placed.x + placed.width));
		pen.globalAlpha = 1;
		pen.strokeStyle = this.page.paints.text;
		pen.lineWidth = 2;
		pen.strokeRect(left, this.viewport.topOf(box.depth), right - left, ROW_HEIGHT - 1);
	}

	/**
	 * @param {CanvasRenderingContext2D} pen @param {{name: string, kind: string}} fn
	 * @param {number} x @param {number} y @param {number} room @param {number} characterWidth
	 */
	drawLabel(pen, fn, x, y, room, characterWidth) {
		const fitting = Math.floor(room / characterWidth);
		if (fitting < Math.min(3, fn.name.length))
			return;
		pen.fillStyle = this.page.paints.label;
		pen.fillText(shorten(fn, fitting), x + LABEL_PADDING, y + ROW_HEIGHT - 5, room);
	}

	/** @param {MouseEvent} event */
	boxAt({offsetX, offsetY}) {
		const row = this.rows[this.viewport.depthAt(offsetY)];
		const placed = row && row.find(({x, width}) => offsetX >= x && offsetX < x + width);
		return placed ? placed.box : null;
	}

	/**
	 * From the left.
	 * @param {number} depth
	 */
	boxesAt(depth) {
		return (this.rows[depth] || []).flatMap(placed => placed.box || []);
	}

	/**
	 * Undefined if it is not drawn.
	 * @param {Box} box
	 */
	placeOf(box) {
		return (this.rows[box.depth] || []).find(placed => placed.box === box);
	}
}
