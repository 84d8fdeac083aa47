// Which rows of the graph are in sight. The root is at the bottom, or at the top when inverted.
"use strict";
/* exported Viewport */

const ROW_HEIGHT = 18;

class Viewport {
	/** @param {Page} page @param {Graph} graph */
	constructor(page, graph) {
		this.page = page;
		this.graph = graph;
		this.scroller = byId("scroller");
		/** Pixels out of sight at the root's end. They stay the same when the window changes. */
		this.skipped = 0;
		this.height = 0;
		/** Whether it is still where open() put it. */
		this.isUnmoved = false;
	}

	get room() {
		return this.scroller.scrollHeight - this.height;
	}

	/** Gives whether the user, and not skip(), has scrolled. */
	takeScroll() {
		const top = this.scroller.scrollTop, skipped = this.page.choices.isInverted ? top : this.room - top;
		// Heights are rounded, so the bar may stop a pixel short. A resize scrolls too, and fit() follows it.
		const pixels = skipped <= 1 ? 0 : Math.round(skipped);
		if (Math.abs(pixels - this.skipped) <= (pixels ? 1 : 0) || this.height !== this.scroller.clientHeight)
			return false;
		this.skipped = pixels;
		this.isUnmoved = false;
		return true;
	}

	/** @param {number} pixels */
	skip(pixels) {
		this.skipped = Math.max(0, Math.min(this.room, Math.round(pixels)));
		this.scroller.scrollTop = this.page.choices.isInverted ? this.skipped : this.room - this.skipped;
	}

	/** After the rows or the window have changed. */
	fit() {
		this.height = this.scroller.clientHeight;
		byId("extent").style.height = `${(this.graph.rows.length + 1) * ROW_HEIGHT}px`;
		this.graph.canvas.style.height = `${this.height}px`;
		this.skip(this.skipped);
	}

	/**
	 * From the top of the canvas.
	 * @param {number} depth
	 */
	topOf(depth) {
		const fromEdge = depth * ROW_HEIGHT - this.skipped;
		return this.page.choices.isInverted ? fromEdge : this.height - fromEdge - ROW_HEIGHT;
	}

	/** @param {number} y */
	depthAt(y) {
		const rowsDown = Math.floor((y - this.topOf(0)) / ROW_HEIGHT);
		return this.page.choices.isInverted ? rowsDown : -rowsDown;
	}

	/** The first and last of the rows that are wholly in sight. */
	get depths() {
		const end = Math.min(this.graph.rows.length, Math.floor((this.skipped + this.height) / ROW_HEIGHT));
		return [Math.ceil(this.skipped / ROW_HEIGHT), end - 1];
	}

	/**
	 * A row next to those in sight joins them; one further off comes to the middle.
	 * @param {number} depth
	 */
	reveal(depth) {
		const [first, last] = this.depths, edge = depth * ROW_HEIGHT;
		this.isUnmoved = false;
		if (depth < first - 1 || depth > last + 1)
			this.skip(edge - this.height / 2);
		else
			this.skip(Math.min(edge, Math.max(this.skipped, edge + ROW_HEIGHT - this.height)));
	}

	/** The rows to skip so that about as much self time as can be is in sight, and of such places the nearest to the root. */
	findBusiest() {
		const ENOUGH = 0.8, HEADROOM = 0.2, count = Math.max(1, Math.floor(this.height / ROW_HEIGHT));
		const widths = this.graph.rows.map(row => row.reduce((sum, {width}) => sum + width, 0));
		// A row is narrower than the one before by that one's self time.
		const inSight = widths.map((width, depth) => width - (widths[depth + count] || 0));
		const most = inSight.reduce((a, b) => Math.max(a, b), 0), first = inSight.findIndex(width => width >= ENOUGH * most);
		return first > 0 ? first + Math.floor(HEADROOM * count) : 0;
	}

	/** Shows the zoomed box, or with no zoom where the time is. */
	open() {
		const CALLERS_SHOWN = 3, {zoomed, choices} = this.page;
		this.skip(ROW_HEIGHT * (zoomed.depth || choices.isInverted ? zoomed.depth - CALLERS_SHOWN : this.findBusiest()));
		this.isUnmoved = true;
	}

	/** "" if all are in sight. */
	describe() {
		const [first, last] = this.depths, count = this.graph.rows.length;
		return last - first + 1 < count ? `Rows ${formatCount(first + 1)}–${formatCount(last + 1)} of ${formatCount(count)}` : "";
	}
}
