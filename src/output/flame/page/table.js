// The sortable table of functions.
"use strict";
/* exported FunctionTable */

const ROWS_AT_A_TIME = 100;

class FunctionTable {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
		this.limit = ROWS_AT_A_TIME;
		/** @type {Map<number, HTMLElement>} By function. */
		this.elements = new Map();
		byId("rows").onmouseleave = () => {
			if (!page.cursor.box)
				page.cursor.point(null);
		};
		byId("more-rows").onclick = () => {
			this.limit *= 4;
			this.draw();
			this.markFocus();
		};
	}

	/**
	 * At first, names ascend and numbers descend.
	 * @param {Column} column
	 */
	ascends({className = ""}) {
		return this.page.choices.isReversed !== className.includes("text");
	}

	/** @param {Column} column @param {boolean} isSorting */
	headingCell(column, isSorting) {
		const {heading, className = ""} = column, [part, ...rest] = heading.split(" "), page = this.page;
		const isStacked = rest.length && (page.scale.isComparison || page.scale.isWall) && rest[0] !== "%";
		const button = make("button", "", ...isStacked ? [make("small", "", `${part} `), rest.join(" ")] : [heading]);
		const cell = make("th", className, button);
		if (isSorting)
			cell.setAttribute("aria-sort", this.ascends(column) ? "ascending" : "descending");
		button.onclick = () => {
			page.choose({sortedBy: heading, isReversed: isSorting && !page.choices.isReversed});
			byId("functions").scrollTop = 0;
			/** @type {HTMLElement} */ (document.querySelector("[aria-sort] button")).focus();
		};
		return cell;
	}

	/** @param {Row} row @param {Column[]} columns */
	rowElement(row, columns) {
		const element = make("tr", ""), page = this.page;
		const toggleFocus = () => page.choose({focus: page.choices.focus === row.fn ? 0 : row.fn, zoom: []});
		const point = () => {
			if (page.cursor.box || page.cursor.fn !== row.fn)
				page.cursor.point(null, row.fn);
		};
		for (const column of columns) {
			const cell = element.appendChild(column.cell(row));
			cell.className += ` ${column.className || ""}`;
			cell.dataset.value = String(column.value(row));
			if (cell.classList.contains("same"))
				cell.title = "within noise";
		}
		element.tabIndex = 0;
		element.onmousemove = element.onfocus = point;
		element.onclick = singleClick(({target}) => {
			if (target instanceof HTMLButtonElement)
				page.status.copy();
			else if (!String(getSelection())) // a drag over a name is no click
				toggleFocus();
		});
		element.onkeydown = event => {
			const next = event.key === "ArrowDown" ? element.nextElementSibling : element.previousElementSibling;
			if (event.key === "Enter")
				toggleFocus();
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
		const {profile, selected, matches} = this.page, sign = this.ascends(column) ? 1 : -1;
		return profile.functions
			.map((_, fn) => ({fn, self: selected.selfByFunction.at(fn), total: selected.totalByFunction.at(fn)}))
			.filter(({fn, total}) => total.bothWeights && profile.isCode(fn) && (!matches || matches.functions[fn]))
			.sort((a, b) => {
				const first = column.value(a), second = column.value(b);
				return first === second ? b.total.bothWeights - a.total.bothWeights : first < second ? -sign : sign;
			});
	}

	markFocus() {
		this.elements.forEach((element, fn) => element.classList.toggle("focused", fn === this.page.choices.focus));
	}

	draw() {
		byId("functions").hidden = !this.page.choices.showsTable;
		if (!this.page.choices.showsTable)
			return;
		const {all, sorting} = new Columns(this.page), rows = this.sortedRows(sorting), body = document.createDocumentFragment();
		this.elements = new Map(rows.slice(0, this.limit).map(row => [row.fn, body.appendChild(this.rowElement(row, all))]));
		byId("columns").replaceChildren(...all.map(column => this.headingCell(column, column === sorting)));
		byId("rows").replaceChildren(body);
		byId("more-rows").hidden = rows.length <= this.limit;
		byId("more-rows").textContent = `Show more (${formatCount(rows.length - this.limit)} left)`;
	}
}
