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
 * @property {number} focus the function at the root; 0 for the whole profile
 * @property {number[]} zoom the functions from the root to the box that fills the width
 * @property {string} search
 * @property {string} widths of a comparison: "both", "before" or "after"
 * @property {boolean} asShares
 * @property {boolean} showsTable
 * @property {boolean} isDark
 */

const SELECTING = ["event", "hiddenThreads", "range"];
const SCALING = [...SELECTING, "widths", "asShares"];
const ARRANGING = [...SCALING, "isInverted", "bySize", "mergesThreads", "focus"];

/**
 * Null if it is empty or is no regular expression.
 * @param {string} text
 */
function patternOf(text) {
	try {
		return text ? new RegExp(text, /[A-Z]/.test(text.replace(/\\./g, "")) ? "" : "i") : null;
	} catch (error) {
		return null;
	}
}

class Page {
	/** @param {Profile} profile */
	constructor(profile) {
		const darkness = matchMedia("(prefers-color-scheme: dark)");
		this.profile = profile;
		/** @type {Choices} */
		this.choices = {
			event: profile.about.shownEvent, hiddenThreads: new Set(), range: null,
			isInverted: Boolean(profile.about.isInverted), mergesThreads: Boolean(profile.about.isComparison),
			bySize: Boolean(profile.about.isInverted), focus: 0, zoom: [],
			search: "", widths: "both", asShares: false, showsTable: true, isDark: darkness.matches,
		};
		this.paints = this.takeTheme();
		this.selected = new Selected(profile, this.choices);
		this.scale = new Scale(profile, this.choices, this.selected.total.at(0));
		this.boxes = new BoxTree(this.selected, this.scale, this.choices);
		this.zoomed = this.boxes.root;
		/** @type {Matches | null} */
		this.matches = null;
		this.graph = new Graph(this);
		this.timeline = new Timeline(this);
		this.table = new FunctionTable(this);
		this.threadMenu = new ThreadMenu(this);
		this.controls = new Controls(this);
		darkness.onchange = () => this.choose({isDark: darkness.matches});
		this.choose({showsTable: true});
		// This also draws the graph for the first time.
		new ResizeObserver(() => this.choose({zoom: this.choices.zoom})).observe(byId("scroller"), {box: "border-box"});
	}

	takeTheme() {
		document.documentElement.classList.toggle("dark", this.choices.isDark);
		return new Paints(this.profile, this.choices.isDark);
	}

	/**
	 * Redoes only what depends on the changes.
	 * @param {Partial<Choices>} changes
	 */
	choose(changes) {
		/** @param {string[]} names */
		const changed = (...names) => names.some(name => name in changes);
		const choices = this.choices = {...this.choices, ...changes};
		if (changed("isDark"))
			this.paints = this.takeTheme();
		if (changed(...SELECTING))
			this.selected = new Selected(this.profile, choices);
		if (changed(...SCALING))
			this.scale = new Scale(this.profile, choices, this.selected.total.at(0));
		if (changed(...ARRANGING)) {
			this.boxes = new BoxTree(this.selected, this.scale, choices);
			this.graph.cursor = null;
			this.graph.outlined = 0;
		}
		if (changed(...SELECTING, "search")) {
			const pattern = patternOf(choices.search);
			this.matches = pattern && new Matches(this.selected, pattern);
		}
		this.zoomed = this.boxes.follow(choices.zoom);
		if (changed(...SCALING, "search", "showsTable", "isDark"))
			this.table.draw();
		this.draw(changed(...ARRANGING, "zoom"));
	}

	/** @param {boolean} hasMoved */
	draw(hasMoved) {
		hideTooltip();
		this.controls.draw();
		this.threadMenu.draw();
		this.timeline.draw();
		if (hasMoved) {
			this.graph.layOut();
			this.graph.scrollToZoom();
		}
		this.graph.draw();
		showStatus(this, this.graph.cursor);
	}
}

const page = new Page(new Profile(JSON.parse(byId("description").textContent || ""), byId("packed").textContent || ""));
