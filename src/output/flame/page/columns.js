// The columns of the table, for a plain profile, for wall-clock time and for a comparison.
"use strict";
/* exported Columns */

/**
 * @typedef {{fn: number, self: Amount, total: Amount}} Row
 * @typedef {"self" | "total"} Part
 * @typedef {object} Column
 * @property {string} heading
 * @property {(row: Row) => number | string} value what it sorts by
 * @property {(row: Row) => HTMLElement} cell
 * @property {string} [className] of its heading and its cells. A narrow window drops those that are "extra".
 */

const PART_NAMES = {self: "Self", total: "Total"};

class Columns {
	/** @param {Page} page */
	constructor(page) {
		const {scale, profile: {functions}} = this.page = page;
		/** @type {Column} */
		const name = {heading: "Function", className: "text name", value: row => functions[row.fn].name, cell: row => this.nameCell(row)};
		/** @type {Column} */
		const object = {
			heading: "Object", className: "text object",
			value: row => functions[row.fn].object, cell: row => make("td", "", functions[row.fn].object),
		};
		/** @type {Column} */
		const samples = {
			heading: "Self samples", value: row => row.self.bothSamples,
			cell: row => make("td", "faint", formatCount(row.self.bothSamples)),
		};
		/** @type {Column[]} */
		this.all = scale.isComparison ? [name, ...this.comparing("self", ""), ...this.comparing("total", "extra")] :
			scale.isWall ? [name, ...this.wall("total", ""), ...this.wall("self", "extra"), object] :
				[name, ...this.plain("self"), ...this.plain("total"), samples, object];
		const usual = scale.isComparison ? (scale.asShares ? "Self share change" : "Self change") : scale.isWall ? "Total" : "Self";
		const [sorting] = [page.choices.sortedBy, usual].flatMap(heading => this.all.filter(column => column.heading === heading));
		this.sorting = sorting;
	}

	/** @param {Part} part */
	doubtOf(part) {
		return part === "total" && this.page.selected.missesCallers ? "≥ " : "";
	}

	/** @param {Part} part @param {string} suffix @param {"weight" | "otherWeight" | "bothWeights"} side @returns {Column} */
	weight(part, suffix, side, className = "") {
		return {
			heading: PART_NAMES[part] + suffix, className, value: row => row[part][side],
			cell: row => make("td", row[part][side] ? "" : "zero", this.doubtOf(part) + this.page.scale.format(row[part][side])),
		};
	}

	/** @param {Part} part @returns {Column[]} */
	plain(part, className = "") {
		const scale = this.page.scale;
		/** @param {Row} row */
		const cell = row => {
			const element = make("td", "share", this.doubtOf(part) + scale.percent(row[part].bothWeights));
			element.style.setProperty("--share", `${100 * row[part].bothWeights / scale.whole.bothWeights}%`);
			return element;
		};
		return [
			{heading: `${PART_NAMES[part]} %`, value: row => row[part].bothWeights, cell},
			this.weight(part, "", "bothWeights", className),
		];
	}

	/** @param {Part} part @param {string} extra @returns {Column[]} */
	wall(part, extra) {
		return [...this.plain(part, extra), this.weight(part, " on CPU", "weight"), this.weight(part, " off CPU", "otherWeight")];
	}

	/** @param {Part} part @param {string} extra @returns {Column[]} */
	comparing(part, extra) {
		const scale = this.page.scale, name = PART_NAMES[part];
		/** @param {boolean} asShares @param {(amount: Amount) => string} text @returns {Column["cell"]} */
		const change = (asShares, text) => row =>
			make("td", scale.trendOf(row[part], asShares), row[part].bothWeights ? text(row[part]) : "");
		return [
			this.weight(part, " before", "otherWeight", extra),
			this.weight(part, " after", "weight", extra),
			{
				heading: `${name} change`, value: row => row[part].weight - row[part].otherWeight,
				cell: change(false, amount => scale.difference(amount)),
			}, {
				heading: `${name} ±%`, className: "extra", value: row => scale.changeOf(row[part], false),
				cell: change(false, amount => scale.ratio(amount)),
			}, {
				heading: `${name} share`, className: extra, value: row => row[part].weight,
				cell: row => make("td", "", row[part].bothWeights ? this.doubtOf(part) + scale.shares(row[part]) : ""),
			}, {
				heading: `${name} share change`, value: row => scale.shareChange(row[part]),
				cell: change(true, amount => scale.shareDifference(amount)),
			},
		];
	}

	/** @param {Row} row */
	nameCell(row) {
		const {profile, paints, scale} = this.page, {name, kind} = profile.functions[row.fn];
		const copy = make("button", "copy"), cell = make("td", "", copy, make("bdi", "", name));
		copy.tabIndex = -1;
		copy.title = "Copy the name (c)";
		if (kind === "inlined")
			cell.append(make("span", "faint", " (inlined)"));
		cell.title = `${name}\nClick to focus on it`;
		const paint = scale.isComparison ? scale.trendOf(row.total) : row.total.otherWeight > row.total.weight ? "offCpu" : kind;
		cell.style.setProperty("--swatch", paints.plain(paint));
		return cell;
	}
}
