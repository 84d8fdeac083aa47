// The heading, the buttons, the chips that undo a choice, and the legend.
"use strict";
/* exported Controls */

/** @type {[id: string, choice: Switch][]} */
const SWITCHES = [["invert", "isInverted"], ["by-size", "bySize"], ["show-table", "showsTable"], ["as-shares", "asShares"]];

class Controls {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
		this.describeProfile();
		this.connectButtons();
		document.addEventListener("pointerdown", event => this.closeMenus(/** @type {Node} */ (event.target)));
	}

	describeProfile() {
		const about = this.page.profile.about;
		document.title = `${about.title} – ${about.isWall ? "wall-clock " : ""}flame graph${about.isComparison ? ", compared" : ""}`;
		document.body.classList.toggle("comparison", Boolean(about.isComparison));
		byId("title").textContent = about.title;
		byId("command").textContent = byId("command").title = about.command;
		byId("hide-interpreter").hidden = inputById("hide-interpreter").disabled = about.trees.length < 2;
		byId("event").append(...about.events.map(([name], event) => new Option(name, String(event))));
	}

	connectButtons() {
		const page = this.page;
		for (const [id, choice] of SWITCHES) {
			byId(id).onclick = () => {
				const isOn = !page.choices[choice];
				page.choose(choice === "isInverted" ? {isInverted: isOn, bySize: isOn, zoom: []} : {[choice]: isOn});
			};
		}
		byId("hide-interpreter").onclick = () => page.switchInterpreter();
		byId("event").onchange = () => page.choose({event: Number(inputById("event").value)});
		byId("widths").onchange = () => page.choose({widths: inputById("widths").value});
		byId("clear-zoom").onclick = singleClick(() => page.choose({zoom: []}));
		byId("clear-focus").onclick = singleClick(() => page.choose({focus: 0, zoom: []}));
		byId("clear-range").onclick = singleClick(() => page.choose({range: null}));
		byId("theme").onclick = () => page.choose({isDark: !page.choices.isDark});
		byId("show-help").onclick = () => /** @type {HTMLDialogElement} */ (byId("help")).showModal();
	}

	/**
	 * Gives whether any was open.
	 * @param {Node | null} except
	 */
	closeMenus(except) {
		const menus = [...document.querySelectorAll("details[open]")].filter(menu => !menu.contains(except));
		for (const menu of menus) {
			if (menu.contains(document.activeElement))
				/** @type {HTMLElement} */ (menu.firstElementChild).focus();
			menu.removeAttribute("open");
		}
		return menus.length > 0;
	}

	/** @param {string} id @param {string} text "" hides it */
	drawChip(id, text) {
		byId(id).hidden = !text;
		byId(id).title = text;
		byId(id).replaceChildren(make("span", "", text));
	}

	drawLegend() {
		const {scale, paints, profile} = this.page;
		const names = scale.isComparison ? ["more", "less", "same"] :
			Object.keys(paints.legends).filter(name => paints.legends[name] && profile.kinds.has(name));
		byId("legend").replaceChildren(scale.isComparison ? `Change in ${scale.measure}:` : "", ...names.flatMap(name => {
			const swatch = make("i", "");
			swatch.style.background = paints.plain(name);
			return [swatch, paints.legends[name]];
		}));
	}

	draw() {
		const {choices, scale, zoomed, profile: {functions}, timeline} = this.page;
		const relatives = choices.isInverted ? "Callers" : "Callees";
		byId("summary").textContent = scale.describe(scale.whole);
		inputById("event").value = String(choices.event);
		inputById("widths").value = choices.widths;
		for (const [id, choice] of SWITCHES)
			byId(id).setAttribute("aria-pressed", String(choices[choice]));
		byId("hide-interpreter").setAttribute("aria-pressed", String(choices.hidesInterpreter));
		this.drawChip("clear-range", choices.range ? timeline.describe(choices.range) : "");
		this.drawChip("clear-focus", choices.focus ? `${relatives} of ${functions[choices.focus].name}` : "");
		this.drawChip("clear-zoom", zoomed.depth ? `Zoom: ${functions[zoomed.fn].name}` : "");
		byId("hint").hidden = Boolean(choices.range || choices.focus || zoomed.depth);
		this.drawLegend();
	}
}
