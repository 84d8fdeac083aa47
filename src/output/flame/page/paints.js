// The colours of boxes, from paints.c, and of the rest of a canvas, from page.css.
"use strict";
/* exported Paints */

/** Good until the theme changes. */
class Paints {
	/** @param {Profile} profile @param {boolean} isDark */
	constructor(profile, isDark) {
		const style = getComputedStyle(document.documentElement);
		/** @param {string} name */
		const read = name => style.getPropertyValue(`--${name}`).trim();
		this.paints = Object.fromEntries(profile.about.paints.map(([name, , light, dark]) => [name, isDark ? dark : light]));
		this.legends = Object.fromEntries(profile.about.paints.map(([name, legend]) => [name, legend]));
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
		const {kind, hueShift, lightnessShift} = this.profile.functions[box.fn];
		if (scale.isComparison && kind !== "cut") {
			const trend = scale.trendOf(box.amount), towardsSame = this.paints.same[2] - this.paints[trend][2];
			const paleness = this.profile.about.palestChange * (1 - Math.abs(scale.changeOf(box.amount)));
			return this.plain(trend, 0, paleness * towardsSame);
		}
		const isOffCpu = !box.amount.weight && kind !== "cut";
		return this.plain(isOffCpu ? "offCpu" : kind, hueShift, lightnessShift);
	}
}
