// What the user has chosen, and everything that follows from it.
"use strict";
/* exported page */

/**
 * @typedef {object} Choices
 * @property {number} event
 * @property {Set<number>} hiddenThreads
 * @property {[number, number] | null} range the first and last slice
 * @property {boolean} isInverted
 * @property {boolean} bySize
 * @property {boolean} mergesThreads
 * @property {boolean} hidesInterpreter
 * @property {number} focus the function at the root; 0 for the whole profile
 * @property {number[]} zoom the functions from the root to the box that fills the width
 * @property {string} search
 * @property {string} widths of a comparison: "both", "before" or "after"
 * @property {boolean} asShares
 * @property {boolean} showsTable
 * @property {string} sortedBy a heading of the table; "" for the usual one
 * @property {boolean} isReversed
 * @property {boolean} isDark
 *
 * @typedef {"isInverted" | "bySize" | "mergesThreads" | "hidesInterpreter" | "asShares" | "showsTable" | "isReversed" |
 *           "isDark"} Switch
 */

const SELECTING = ["event", "hiddenThreads", "range", "hidesInterpreter"];
const SCALING = [...SELECTING, "widths", "asShares"];
const ARRANGING = [...SCALING, "isInverted", "bySize", "mergesThreads", "focus"];

/** @param {unknown} choice */
function textOfChoice(choice) {
	return String(choice instanceof Set ? [...choice] : choice);
}

class Page {
	/** @param {Description} about @param {string[]} packed the text of each tree */
	constructor(about, packed) {
		const darkness = matchMedia("(prefers-color-scheme: dark)");
		this.packed = packed;
		/** By tree, once it has been shown. */
		this.profiles = [new Profile(about, about.trees[0], packed[0])];
		this.address = new Address(this.profiles[0], {
			event: about.shownEvent, hiddenThreads: new Set(), range: null, focus: 0, zoom: [], search: "",
			isInverted: Boolean(about.isInverted), bySize: Boolean(about.isInverted), mergesThreads: Boolean(about.isComparison),
			widths: "both", asShares: Boolean(about.comparesShares), hidesInterpreter: Boolean(about.hidesInterpreter),
			showsTable: true, sortedBy: "", isReversed: false, isDark: darkness.matches,
		});
		this.choices = this.address.read();
		this.profile = this.takeProfile();
		this.paints = this.takeTheme();
		this.selected = new Selected(this.profile, this.choices);
		this.scale = new Scale(this.profile, this.choices, this.selected.total.at(0));
		this.boxes = new BoxTree(this.selected, this.scale, this.choices);
		this.zoomed = this.boxes.root;
		/** @type {Matches | null} */
		this.matches = null;
		this.graph = new Graph(this);
		this.cursor = new Cursor(this);
		this.status = new Status(this);
		this.search = new Search(this);
		this.timeline = new Timeline(this);
		this.table = new FunctionTable(this);
		this.threadMenu = new ThreadMenu(this);
		this.health = new Health(this);
		this.controls = new Controls(this);
		this.keys = new Keys(this);
		this.update(["search", "zoom"], "");
		window.onpopstate = () => this.take(this.address.read(), "");
		darkness.onchange = () => {
			this.address.defaults.isDark = darkness.matches;
			this.take({isDark: this.address.read().isDark}, "");
		};
	}

	takeProfile() {
		const about = this.profiles[0].about;
		const tree = this.choices.hidesInterpreter === Boolean(about.hidesInterpreter) ? 0 : about.trees.length - 1;
		this.profiles[tree] = this.profiles[tree] || new Profile(about, about.trees[tree], this.packed[tree]);
		return this.profiles[tree];
	}

	/** The zoom and the focus stay, as far as they are not the interpreter's. */
	switchInterpreter() {
		const {hidesInterpreter, focus} = this.choices, path = this.zoomed.path();
		const losesFocus = !hidesInterpreter && this.profile.functions[focus].isInterpreter;
		this.take({hidesInterpreter: !hidesInterpreter, focus: losesFocus ? 0 : focus, zoom: []}, "");
		this.choose({zoom: losesFocus ? [] : this.boxes.counterpartOf(path).path()});
	}

	takeTheme() {
		document.documentElement.classList.toggle("dark", this.choices.isDark);
		return new Paints(this.profile, this.choices.isDark);
	}

	/**
	 * Each call is a step in the history, but successive ones that name the same kind of step are one.
	 * @param {Partial<Choices>} changes
	 */
	choose(changes, step = "") {
		this.address.unknown = [];
		this.take(changes, step);
		this.address.write(this.choices, step);
	}

	/** @param {Partial<Choices>} changes @param {string} step */
	take(changes, step) {
		const names = /** @type {(keyof Choices)[]} */ (Object.keys(changes))
			.filter(name => textOfChoice(changes[name]) !== textOfChoice(this.choices[name]));
		this.choices = {...this.choices, ...changes};
		this.update(names, step);
	}

	/**
	 * Redoes only what depends on the choices that changed.
	 * @param {string[]} changes @param {string} step
	 */
	update(changes, step) {
		/** @param {string[]} names */
		const changed = (...names) => names.some(name => changes.includes(name)), choices = this.choices;
		if (changed("isDark"))
			this.paints = this.takeTheme();
		if (changed("hidesInterpreter"))
			this.profile = this.takeProfile();
		if (changed(...SELECTING))
			this.selected = new Selected(this.profile, choices);
		if (changed(...SCALING))
			this.scale = new Scale(this.profile, choices, this.selected.total.at(0));
		if (changed(...ARRANGING))
			this.boxes = new BoxTree(this.selected, this.scale, choices);
		if (changed(...SELECTING, "search"))
			this.matches = choices.search.trim() ? new Matches(this.selected, choices.search.trim()) : null;
		if (changed(...ARRANGING, "zoom", "search") && step !== "match")
			this.search.startOver();
		this.zoomed = this.boxes.follow(choices.zoom);
		if (changed(...SCALING, "search", "showsTable", "sortedBy", "isReversed", "isDark"))
			this.table.draw();
		this.table.markFocus();
		for (const part of [this.controls, this.health, this.search, this.threadMenu, this.timeline])
			part.draw();
		if (changed(...ARRANGING, "zoom"))
			this.graph.layOut();
		if (changed(...SELECTING, "isInverted", "mergesThreads", "focus", "zoom"))
			this.graph.viewport.open();
		if (changed("search"))
			this.search.bringIntoSight();
		this.cursor.recover();
	}
}

const page = new Page(JSON.parse(byId("description").textContent || ""), (byId("packed").textContent || "").split(" "));
