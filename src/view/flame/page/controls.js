// The heading, the verdict, the buttons and the keys.
"use strict";
/* exported Controls */

/** @type {[id: string, choice: "isInverted" | "bySize" | "showsTable" | "asShares", key: string][]} */
const SWITCHES = [
	["invert", "isInverted", "i"], ["by-size", "bySize", "s"], ["show-table", "showsTable", "t"], ["as-shares", "asShares", ""],
];

class Controls {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
		/** @type {Record<string, string>} The id of the button that each key presses. */
		this.buttonKeys = {"d": "theme", "?": "show-help"};
		this.describeProfile();
		this.giveVerdict();
		this.connectButtons();
		document.onkeydown = event => {
			if (!event.defaultPrevented && !event.ctrlKey && !event.metaKey && !event.altKey && this.press(event))
				event.preventDefault();
		};
		document.onpointerdown = event => this.closeMenus(/** @type {Node} */ (event.target));
	}

	describeProfile() {
		const about = this.page.profile.about;
		document.title = `${about.title} – flame graph`;
		document.body.classList.toggle("comparison", Boolean(about.isComparison));
		byId("title").textContent = about.title;
		byId("command").textContent = byId("command").title = about.command;
		byId("event").append(...about.events.map(([name], event) => new Option(name, String(event), false, event === about.shownEvent)));
		byId("merged").hidden = !about.mergedShare;
		byId("merged").textContent = `To keep this page small, callers with under ${Number((100 * about.mergedShare).toPrecision(1))}% ` +
			"of the profile are merged into [merged]. Every sample counts, and self and whole-profile totals are exact; " +
			"search, focus and the inverted view miss what is merged. A larger --page-limit keeps it.";
	}

	giveVerdict() {
		const {warnings, health} = this.page.profile.about, count = warnings.length;
		byId("verdict").classList.toggle("troubled", count > 0);
		byId("verdict-label").textContent = count ? counted(count, "warning") : "No warnings";
		byId("warnings").append(...warnings.map(warning => make("li", "", warning)));
		byId("health").textContent = health;
		byId("alert").hidden = !count;
		byId("alert").textContent = warnings.find(warning => warning.includes("stacks are cut")) || warnings[0];
	}

	connectButtons() {
		const page = this.page;
		for (const [id, choice, key] of SWITCHES) {
			byId(id).onclick = () => {
				const isOn = !page.choices[choice];
				page.choose(choice === "isInverted" ? {isInverted: isOn, bySize: isOn, zoom: []} : {[choice]: isOn});
			};
			this.buttonKeys[key] = id;
		}
		byId("event").onchange = () => page.choose({event: Number(inputById("event").value)});
		byId("widths").onchange = () => page.choose({widths: inputById("widths").value});
		byId("search").oninput = () => page.choose({search: inputById("search").value});
		byId("clear-zoom").onclick = () => page.choose({zoom: []});
		byId("clear-focus").onclick = () => page.choose({focus: 0, zoom: []});
		byId("clear-range").onclick = () => page.choose({range: null});
		byId("theme").onclick = () => page.choose({isDark: !page.choices.isDark});
		byId("show-help").onclick = () => /** @type {HTMLDialogElement} */ (byId("help")).showModal();
	}

	/**
	 * Gives whether any was open.
	 * @param {Node | null} except
	 */
	closeMenus(except) {
		const menus = [...document.querySelectorAll("details[open]")].filter(menu => !menu.contains(except));
		menus.forEach(menu => menu.removeAttribute("open"));
		return menus.length > 0;
	}

	undo() {
		const {choices, zoomed} = this.page;
		if (this.closeMenus(null))
			return;
		if (zoomed.depth)
			this.page.choose({zoom: []});
		else if (choices.focus)
			this.page.choose({focus: 0, zoom: []});
		else
			this.page.choose(choices.search ? {search: ""} : {range: null});
	}

	/**
	 * Gives whether the key meant anything.
	 * @param {KeyboardEvent} event
	 */
	press({key, target}) {
		const page = this.page, graph = page.graph, element = /** @type {HTMLElement} */ (target);
		if (element.closest("dialog"))
			return false;
		if (element.id === "search" && (key === "Enter" || key === "Escape")) {
			page.choose(key === "Escape" ? {search: ""} : {});
			graph.canvas.focus({preventScroll: true});
		} else if (key === "Escape") {
			this.undo();
		} else if (element.matches("input, select") || (key === "Enter" && element.matches("button, summary"))) {
			return false;
		} else if (key.startsWith("Arrow")) {
			graph.move(key);
		} else if (key === "Enter" && graph.cursor) {
			page.choose({zoom: graph.cursor.path()});
		} else if (key === "f" && graph.cursor) {
			page.choose({focus: graph.cursor.fn, zoom: []});
		} else if (key === "Backspace") {
			page.choose({zoom: page.zoomed.path().slice(0, -1)});
		} else if (key === "/") {
			inputById("search").focus();
			inputById("search").select();
		} else if (this.buttonKeys[key]) {
			byId(this.buttonKeys[key]).click();
		} else {
			return false;
		}
		return true;
	}

	/** @param {string} id @param {string} text "" hides it */
	drawChip(id, text) {
		byId(id).hidden = !text;
		byId(id).title = text;
		byId(id).replaceChildren(make("span", "", text));
	}

	drawMatches() {
		const {choices, matches, scale, profile, selected} = this.page, isInvalid = Boolean(choices.search) && !matches;
		let text = isInvalid ? "Not a regular expression" : "";
		if (matches) {
			const count = matches.functions.filter((isMatch, fn) => isMatch && !selected.totalByFunction.isEmpty(fn)).length;
			const share = scale.isComparison ? scale.describe(matches.amount) : `${scale.percent(matches.amount.bothWeights)} matched`;
			text = count ? `${profile.about.mergedShare ? "≥ " : ""}${share} in ${counted(count, "function")}` : "No match";
		}
		if (inputById("search").value !== choices.search)
			inputById("search").value = choices.search;
		byId("search").setAttribute("aria-invalid", String(isInvalid));
		byId("matched").textContent = text;
	}

	drawLegend() {
		const {profile, scale, paints} = this.page, present = new Set(profile.functions.map(fn => fn.kind));
		if (profile.hasSides)
			present.add("offCpu");
		const names = scale.isComparison ? ["more", "less", "same"] :
			Object.keys(paints.legends).filter(name => paints.legends[name] && present.has(name));
		byId("legend").replaceChildren(...names.flatMap(name => {
			const swatch = make("i", "");
			swatch.style.background = paints.plain(name);
			return [swatch, paints.legends[name]];
		}));
	}

	draw() {
		const {choices, scale, zoomed, profile: {functions}, timeline} = this.page;
		const relatives = choices.isInverted ? "Callers" : "Callees";
		byId("summary").textContent = scale.asShares ? `${scale.format(scale.whole.weight)}, with the base scaled to match` :
			scale.describe(scale.whole);
		for (const [id, choice] of SWITCHES)
			byId(id).setAttribute("aria-pressed", String(choices[choice]));
		this.drawChip("clear-range", choices.range ? timeline.describe(choices.range) : "");
		this.drawChip("clear-focus", choices.focus ? `${relatives} of ${functions[choices.focus].name}` : "");
		this.drawChip("clear-zoom", zoomed.depth ? `Zoom: ${functions[zoomed.fn].name}` : "");
		this.drawMatches();
		this.drawLegend();
	}
}
