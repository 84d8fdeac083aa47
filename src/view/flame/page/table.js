// The sortable table of functions.
"use strict";
/* exported FunctionTable */

const ROWS_AT_A_TIME = 100;

/**
 * @typedef {{fn: number, self: Amount, total: Amount}} Row
 * @typedef {object} Column
 * @property {string} heading
 * @property {(row: Row) => number | string} value what it sorts by
 * @property {(row: Row) => HTMLElement} cell
 * @property {string} [className] of a column of text
 */

class FunctionTable {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
		this.sortedBy = page.profile.about.isComparison ? "Self change" : page.profile.about.isWall ? "Total" : "Self";
		this.isReversed = false;
		this.limit = ROWS_AT_A_TIME;
		byId("rows").onmouseleave = () => page.graph.outline(0);
		byId("more-rows").onclick = () => {
			this.limit *= 4;
			this.draw();
		};
	}

	/** @param {"self" | "total"} part */
	doubtOf(part) {
		return part === "total" && this.page.selected.missesCallers ? "≥ " : "";
	}

	/** @param {string} heading @param {(row: Row) => number} value @returns {Column} */
	weightColumn(heading, value, prefix = "") {
		return {heading, value, cell: row => make("td", "", prefix + this.page.scale.format(value(row)))};
	}

	/** @param {string} heading @param {"self" | "total"} part @returns {Column[]} */
	comparingColumns(heading, part) {
		const scale = this.page.scale;
		return [
			this.weightColumn(`${heading} before`, row => scale.before(row[part]), this.doubtOf(part)),
			this.weightColumn(`${heading} after`, row => row[part].weight, this.doubtOf(part)),
			{
				heading: `${heading} change`,
				value: row => Math.abs(row[part].weight - scale.before(row[part])),
				cell: row => make("td", scale.trendOf(row[part]), row[part].bothWeights ? scale.difference(row[part]) : ""),
			}, {
				heading: `${heading} ±%`,
				value: row => Math.abs(scale.changeOf(row[part])),
				cell: row => make("td", scale.trendOf(row[part]), scale.ratio(row[part])),
			},
		];
	}

	/** @param {string} heading @param {"self" | "total"} part @returns {Column[]} */
	plainColumns(heading, part) {
		const scale = this.page.scale, prefix = this.doubtOf(part);
		/** @param {Row} row */
		const value = row => row[part].bothWeights;
		/** @param {Row} row */
		const cell = row => {
			const element = make("td", "share", prefix + scale.percent(value(row)));
			element.style.setProperty("--share", `${100 * value(row) / scale.whole.bothWeights}%`);
			return element;
		};
		return [{heading: `${heading} %`, value, cell}, this.weightColumn(heading, value, prefix)];
	}

	/** @returns {Column[]} */
	columns() {
		const {scale, profile: {functions}} = this.page;
		/** @param {Row} row */
		const objectOf = row => functions[row.fn].object;
		/** @type {Column[]} */
		const names = [
			{heading: "Function", className: "name", value: row => functions[row.fn].name, cell: row => this.nameCell(row)},
			{heading: "Object", className: "object", value: objectOf, cell: row => make("td", "object", objectOf(row))},
		];
		if (scale.isComparison)
			return [...this.comparingColumns("Self", "self"), ...this.comparingColumns("Total", "total"), names[0]];
		/** @type {Column} */
		const last = scale.isWall ? this.weightColumn("Off CPU", row => row.total.otherWeight) : {
			heading: "Self samples",
			value: row => row.self.bothSamples,
			cell: row => make("td", "faint", formatCount(row.self.bothSamples)),
		};
		return [...this.plainColumns("Self", "self"), ...this.plainColumns("Total", "total"), last, ...names];
	}

	/** @param {Row} row */
	nameCell(row) {
		const {profile, paints, scale} = this.page, {name, kind} = profile.functions[row.fn];
		const cell = make("td", "name", make("bdi", "", name));
		if (kind === "inlined")
			cell.append(make("span", "faint", " (inlined)"));
		cell.title = `${name}\nClick to focus on it`;
		const paint = scale.isComparison ? scale.trendOf(row.total) : row.total.otherWeight > row.total.weight ? "offCpu" : kind;
		cell.style.setProperty("--swatch", paints.plain(paint));
		return cell;
	}

	/** @param {Column} column */
	headingCell({heading, className = ""}) {
		const button = make("button", "", heading), cell = make("th", className, button);
		if (heading === this.sortedBy)
			cell.setAttribute("aria-sort", this.isReversed === Boolean(className) ? "descending" : "ascending");
		button.onclick = () => {
			this.isReversed = heading === this.sortedBy && !this.isReversed;
			this.sortedBy = heading;
			this.draw();
			/** @type {HTMLElement} */ (document.querySelector("[aria-sort] button")).focus();
		};
		return cell;
	}

	/** @param {Row} row @param {Column[]} columns */
	rowElement(row, columns) {
		const element = make("tr", "");
		for (const column of columns) {
			const cell = element.appendChild(column.cell(row));
			cell.dataset.value = String(column.value(row));
			if (cell.classList.contains("same"))
				cell.title = "within noise";
		}
		element.tabIndex = 0;
		element.onmouseenter = element.onfocus = () => this.page.graph.outline(row.fn);
		element.onclick = () => this.page.choose({focus: this.page.choices.focus === row.fn ? 0 : row.fn, zoom: []});
		element.onkeydown = event => {
			const next = event.key === "ArrowDown" ? element.nextElementSibling : element.previousElementSibling;
			if (event.key === "Enter")
				element.click();
			else if (event.key === "ArrowDown" || event.key === "ArrowUp")
				/** @type {HTMLElement} */ (next || element).focus();
			else
				return;
			event.preventDefault();
		};
		return element;
	}

	/** @param {Column} column */
	sortedRows(column) {
		const {profile, selected, matches} = this.page;
		const sign = this.isReversed === Boolean(column.className) ? -1 : 1;
		return profile.functions
			.map((_, fn) => ({fn, self: selected.selfByFunction.at(fn), total: selected.totalByFunction.at(fn)}))
			.filter(({fn, total}) => total.bothWeights && profile.isCode(fn) && (!matches || matches.functions[fn]))
			.sort((a, b) => {
				const first = column.value(a), second = column.value(b);
				return first === second ? b.total.bothWeights - a.total.bothWeights : first < second ? -sign : sign;
			});
	}

	draw() {
		byId("functions").hidden = !this.page.choices.showsTable;
		if (!this.page.choices.showsTable)
			return;
		const columns = this.columns(), rows = this.sortedRows(columns.find(each => each.heading === this.sortedBy) || columns[0]);
		const body = document.createDocumentFragment();
		for (const row of rows.slice(0, this.limit))
			body.append(this.rowElement(row, columns));
		byId("columns").replaceChildren(...columns.map(column => this.headingCell(column)));
		byId("rows").replaceChildren(body);
		byId("more-rows").hidden = rows.length <= this.limit;
		byId("more-rows").textContent = `Show more (${formatCount(rows.length - this.limit)} left)`;
	}
}
