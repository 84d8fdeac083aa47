// The colours of boxes, from the paints of page.css.
"use strict";
/* exported LEGENDS, Paints */

/** @type {Record<string, string>} */
const LEGENDS = {
	user: "user", inlined: "inlined", kernel: "kernel", jit: "JIT", unknown: "no name", cut: "cut stack",
	merged: "merged", offCpu: "off CPU", more: "more", less: "less", same: "within noise",
};

/** Good until the theme changes. */
class Paints {
	/** @param {Profile} profile */
	constructor(profile) {
		const style = getComputedStyle(document.documentElement);
		/** @param {string} name */
		const read = name => style.getPropertyValue(`--${name}`).trim();
		/** @type {Record<string, number[]>} */
		this.paints = {};
		for (const name of [...KINDS, ...Object.keys(LEGENDS), "match"])
			this.paints[name] = read(`paint-${name}`).split(" ").map(Number);
		this.text = read("text");
		this.faint = read("faint");
		this.line = read("line");
		this.label = read("label");
		this.narrow = read("narrow");
		this.accent = read("accent");
		this.profile = profile;
	}

	/** @param {string} name */
	plain(name, hueShift = 0, lightnessShift = 0) {
		const [hue, saturation, lightness] = this.paints[name];
		return `hsl(${hue + hueShift},${saturation}%,${lightness + lightnessShift}%)`;
	}

	/** @param {Box} box @param {Scale} scale */
	ofBox(box, scale) {
		const {name, kind} = this.profile.functions[box.fn];
		if (scale.isComparison && kind !== "cut") {
			const trend = scale.trendOf(box.amount), towardsSame = this.paints.same[2] - this.paints[trend][2];
			return this.plain(trend, 0, 0.85 * towardsSame * (1 - Math.abs(scale.changeOf(box.amount))));
		}
		let hash = 0; // a name shifts its colour a little, so that neighbours differ
		for (let i = 0; i < name.length && i < 64; i++)
			hash = (hash * 31 + name.charCodeAt(i)) % 9973;
		const isOffCpu = !box.amount.weight && kind !== "cut";
		return this.plain(isOffCpu ? "offCpu" : kind, hash % 7 - 3, hash % 9 - 4);
	}
}
