// The figures of one box or function, and the tooltip that shows them.
"use strict";
/* exported figuresOf, showTooltip, hideTooltip */

/** @typedef {{label: string, amount: Amount, doubt: string}} Figure where doubt is "≥ " if it may miss merged callers */

/**
 * Of a box, or with none of the function's row in the table.
 * @param {Page} page @param {number} fn @param {Box | null} box @returns {Figure[]}
 */
function figuresOf({selected, choices, boxes, profile}, fn, box) {
	if (!box) {
		return [
			{label: "Total", amount: selected.totalByFunction.at(fn), doubt: selected.missesCallers ? "≥ " : ""},
			{label: "Self", amount: selected.selfByFunction.at(fn), doubt: ""},
		];
	}
	const isGathered = choices.focus || (choices.isInverted && box.depth > 1);
	const label = !choices.isInverted || !box.depth ? "Total" : isGathered ? "Through here" : "Self";
	const self = profile.isCode(fn) && boxes.selfOf(box);
	return [
		{label, amount: box.amount, doubt: isGathered && profile.about.mergedShare ? "≥ " : ""},
		...self ? [{label: "Self", amount: self, doubt: ""}] : [],
	];
}

/** @param {Scale} scale @param {Figure} figure */
function detailRow(scale, {label, amount, doubt}) {
	const trend = scale.trendOf(amount, false);
	const cells = scale.isComparison ? [
		make("td", "", `${doubt}${scale.format(amount.otherWeight)} → ${scale.format(amount.weight)}`),
		make("td", trend, scale.difference(amount)),
		make("td", trend, scale.ratio(amount)),
		make("td", "", scale.shares(amount)),
		make("td", scale.trendOf(amount, true), scale.shareDifference(amount)),
		make("td", "faint", scale.changeOf(amount) || !amount.bothWeights ? "" : "within noise"),
	] : [
		make("td", "", doubt + scale.percent(amount.bothWeights)),
		make("td", "", scale.format(amount.bothWeights)),
		...scale.partsOf(amount).map(text => make("td", "faint", text)),
	];
	return make("tr", "", make("td", "", label), ...cells);
}

/** @param {Page} page @param {Box} box */
function detailTable(page, box) {
	const scale = page.scale, own = figuresOf(page, box.fn, box);
	const overall = (page.profile.isCode(box.fn) ? figuresOf(page, box.fn, null) : [])
		.filter(({label, amount}) => amount.bothWeights &&
			!own.some(figure => figure.label === label && figure.amount.bothWeights === amount.bothWeights))
		.map(figure => ({...figure, label: `${figure.label} in all stacks`}));
	const table = make("table", "", ...[...own, ...overall].map(figure => detailRow(scale, figure)));
	if (page.zoomed.depth && box.depth > page.zoomed.depth && !scale.isComparison) {
		const share = scale.percent(box.amount.bothWeights, page.zoomed.amount.bothWeights);
		table.append(make("tr", "", make("td", "", "Of the zoom"), make("td", "", share)));
	}
	return table;
}

/** @param {Page} page @param {Box} box @param {number} x @param {number} y in the window */
function showTooltip(page, box, x, y) {
	const LONGEST_NAME = 600, GAP = 14;
	const {name, object, detail, kind} = page.profile.functions[box.fn], tooltip = byId("tooltip");
	const origin = [kind === "thread" ? "threads of this name" : page.paints.legends[kind], object, detail].filter(Boolean);
	tooltip.replaceChildren(make("b", "", clipped(name, LONGEST_NAME)), make("div", "faint", origin.join(" · ")), detailTable(page, box));
	tooltip.hidden = false;
	const height = tooltip.offsetHeight;
	tooltip.style.left = `${Math.max(0, Math.min(x + GAP, innerWidth - tooltip.offsetWidth - GAP))}px`;
	// It keeps clear of the status line and, as the keys mostly move away from the root, of the rows that way.
	const line = byId("status").getBoundingClientRect(), above = Math.max(0, y - GAP - height);
	const places = y + GAP + height < line.top ? [y + GAP] : page.cursor.isParked ? [line.bottom + GAP] : [];
	const prefersAbove = page.cursor.isParked && page.choices.isInverted && above > byId("search").getBoundingClientRect().bottom;
	tooltip.style.top = `${!prefersAbove && places.find(top => top + height < innerHeight) || above}px`;
}

function hideTooltip() {
	byId("tooltip").hidden = true;
}
