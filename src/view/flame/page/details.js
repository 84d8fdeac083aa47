// What is said of one box, in the tooltip and in the status line.
"use strict";
/* exported showStatus, showTooltip, hideTooltip */

/** @param {Page} page @param {Box | null} box */
function showStatus(page, box) {
	if (!box) {
		byId("status").replaceChildren(make("span", "faint", "Click a box to zoom. Press ? for the keys."));
		return;
	}
	const scale = page.scale, share = scale.isComparison ? "" : `${scale.percent(box.amount.bothWeights)} · `;
	byId("status").replaceChildren(make("b", "", page.profile.functions[box.fn].name), ` ${share}${scale.describe(box.amount)}`);
}

/** @param {Scale} scale @param {string} label @param {Amount} amount */
function detailRow(scale, label, amount) {
	const trend = scale.trendOf(amount);
	const cells = scale.isComparison ? [
		make("td", "", `${scale.format(scale.before(amount))} → ${scale.format(amount.weight)}`),
		make("td", trend, scale.difference(amount)),
		make("td", trend, scale.ratio(amount)),
		make("td", "faint", trend === "same" ? "within noise" : ""),
	] : [
		make("td", "", scale.percent(amount.bothWeights)),
		make("td", "", scale.format(amount.bothWeights)),
		make("td", "faint", scale.isWall ? `${scale.format(amount.otherWeight)} off CPU` : counted(amount.bothSamples, "sample")),
	];
	return make("tr", "", make("td", "", label), ...cells);
}

/** @param {Page} page @param {Box} box */
function detailTable(page, box) {
	const scale = page.scale, self = page.boxes.selfOf(box), isCode = page.profile.isCode(box.fn);
	const table = make("table", "", detailRow(scale, "Total", box.amount));
	if (self && isCode)
		table.append(detailRow(scale, "Self", self));
	if (isCode && !page.selected.missesCallers && !page.selected.totalByFunction.isEmpty(box.fn))
		table.append(detailRow(scale, "In all stacks", page.selected.totalByFunction.at(box.fn)));
	if (page.zoomed.depth && box.depth > page.zoomed.depth && !scale.isComparison) {
		const share = scale.percent(box.amount.bothWeights, page.zoomed.amount.bothWeights);
		table.append(make("tr", "", make("td", "", "Of the zoom"), make("td", "", share)));
	}
	return table;
}

/** @param {Page} page @param {Box} box @param {MouseEvent} pointer */
function showTooltip(page, box, pointer) {
	const LONGEST_NAME = 600, GAP = 14;
	const {name, object, file, kind} = page.profile.functions[box.fn], tooltip = byId("tooltip");
	const origin = [kind === "thread" ? "threads of this name" : page.paints.legends[kind], object, file].filter(Boolean);
	tooltip.replaceChildren(
		make("b", "", name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}…` : name),
		make("div", "faint", origin.join(" · ")),
		detailTable(page, box));
	tooltip.hidden = false;
	const below = pointer.clientY + GAP, height = tooltip.offsetHeight;
	tooltip.style.left = `${Math.max(0, Math.min(pointer.clientX + GAP, innerWidth - tooltip.offsetWidth - GAP))}px`;
	tooltip.style.top = `${below + height < innerHeight ? below : pointer.clientY - GAP - height}px`;
}

function hideTooltip() {
	byId("tooltip").hidden = true;
}
