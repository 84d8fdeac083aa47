// The samples over time, and the choice of a range among them.
"use strict";
/* exported Timeline */

const AXIS_HEIGHT = 15;

class Timeline {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
		this.canvas = byId("timeline");
		this.count = page.profile.about.sliceCount;
		/** @type {{from: number, to: number, hasMoved: boolean} | null} */
		this.drag = null;
		this.canvas.hidden = this.count < 2;
		this.canvas.onpointerdown = event => {
			if (event.button)
				return;
			this.canvas.setPointerCapture(event.pointerId);
			this.drag = {from: this.sliceAt(event), to: this.sliceAt(event), hasMoved: false};
		};
		this.canvas.onpointermove = event => this.follow(event);
		this.canvas.onpointerup = () => {
			if (!this.drag)
				return;
			const range = this.dragged();
			this.drag = null;
			page.choose({range});
		};
		this.canvas.onpointerleave = () => page.status.draw();
		this.canvas.onpointercancel = () => {
			this.drag = null;
			this.draw();
		};
		this.canvas.onkeydown = event => this.press(event);
	}

	/** @param {number} slice */
	clamp(slice) {
		return Math.max(0, Math.min(this.count - 1, slice));
	}

	/** @param {MouseEvent} event */
	sliceAt(event) {
		return this.clamp(Math.floor(event.offsetX / this.canvas.clientWidth * this.count));
	}

	/** @returns {[number, number] | null} */
	dragged() {
		const drag = this.drag;
		return drag && drag.hasMoved ? [Math.min(drag.from, drag.to), Math.max(drag.from, drag.to)] : null;
	}

	/** @param {[number, number]} range */
	describe([first, last]) {
		const width = this.page.profile.about.sliceWidth;
		return `${formatTime(first * width)} to ${formatTime((last + 1) * width)}`;
	}

	/** @param {PointerEvent} event */
	follow(event) {
		const slice = this.sliceAt(event), {scale, selected} = this.page;
		if (this.drag) {
			this.drag.to = slice;
			this.drag.hasMoved = this.drag.hasMoved || slice !== this.drag.from;
			this.draw();
		}
		const range = this.dragged() || [slice, slice], sum = new Amount();
		for (let i = range[0]; i <= range[1]; i++)
			sum.add(selected.bySlice, i);
		this.page.status.show(this.describe(range), ` ${scale.describe(sum)}`);
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		if (event.key !== "ArrowLeft" && event.key !== "ArrowRight")
			return;
		const stride = Math.ceil(this.count / 40), step = event.key === "ArrowLeft" ? -stride : stride;
		const range = this.page.choices.range;
		let [first, last] = range || [0, stride - 1];
		if (range && event.shiftKey) {
			last = Math.max(first, this.clamp(last + step));
		} else if (range) {
			const shift = Math.max(-first, Math.min(this.count - 1 - last, step));
			first += shift;
			last += shift;
		}
		event.preventDefault();
		this.page.choose({range: [first, last]}, "range");
	}

	draw() {
		if (this.canvas.hidden)
			return;
		const {paints, selected, matches} = this.page, pen = penFor(this.canvas);
		const height = this.canvas.clientHeight - AXIS_HEIGHT, step = this.canvas.clientWidth / this.count;
		const range = this.dragged() || this.page.choices.range;
		const amounts = Array.from({length: this.count}, (_, slice) => selected.bySlice.at(slice));
		const most = Math.max(...amounts.map(amount => amount.bothWeights)) || 1;
		amounts.forEach((amount, slice) => {
			const x = Math.round(slice * step), width = Math.round((slice + 1) * step) - x - (step >= 6 ? 1 : 0);
			/** @param {string} paint @param {number} from @param {number} weight */
			const bar = (paint, from, weight) => {
				pen.fillStyle = paints.plain(paint);
				pen.fillRect(x, height * (1 - from / most), width, weight ? -Math.max(1, height * weight / most) : 0);
			};
			pen.globalAlpha = range && (slice < range[0] || slice > range[1]) ? 0.3 : 1;
			bar(matches ? "same" : "user", 0, amount.weight);
			bar(matches ? "same" : "offCpu", amount.weight, amount.otherWeight);
			bar("match", 0, matches ? matches.bySlice.at(slice).bothWeights : 0);
		});
		pen.globalAlpha = 1;
		this.drawAxis(pen, height, step);
		if (range) {
			pen.strokeStyle = paints.accent;
			pen.lineWidth = 2;
			pen.strokeRect(Math.round(range[0] * step) + 1, 1, Math.round((range[1] + 1 - range[0]) * step) - 2, height - 1);
		}
	}

	/** @param {CanvasRenderingContext2D} pen @param {number} y @param {number} step */
	drawAxis(pen, y, step) {
		const LABEL_ROOM = 70, {paints, profile} = this.page, width = this.canvas.clientWidth;
		const every = [1, 2, 5, 10, 20, 50, 100].find(slices => slices * step >= LABEL_ROOM) || 200;
		pen.fillStyle = paints.line;
		pen.fillRect(0, y, width, 1);
		pen.fillStyle = paints.faint;
		for (let slice = 0; slice * step < width - LABEL_ROOM * 0.7; slice += every) {
			pen.fillRect(Math.round(slice * step), y, 1, 5);
			pen.fillText(slice ? formatTime(slice * profile.about.sliceWidth) : "0", slice * step + 4, y + AXIS_HEIGHT - 2);
		}
	}
}
