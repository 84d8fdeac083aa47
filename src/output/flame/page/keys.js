// What the keys do, wherever the focus is. The timeline and the table take some for themselves.
"use strict";
/* exported Keys */

/** @type {Record<string, string>} The id of the button that each key presses. */
const BUTTON_KEYS = {
	"i": "invert", "s": "by-size", "t": "show-table", "d": "theme", "?": "show-help",
	"h": "hide-interpreter", "c": "copy", "n": "next-match", "N": "previous-match",
};

class Keys {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
		document.addEventListener("keydown", event => {
			if (!event.defaultPrevented && !event.ctrlKey && !event.metaKey && !event.altKey && this.press(event))
				event.preventDefault();
		});
	}

	undo() {
		const {choices, zoomed, controls} = this.page;
		if (controls.closeMenus(null))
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
	pressInSearch({key, shiftKey}) {
		const page = this.page;
		if (key === "Enter") {
			page.search.walk(shiftKey ? -1 : 1);
		} else if (key === "Escape" || key === "ArrowDown" || key === "ArrowUp") {
			page.graph.canvas.focus({preventScroll: true});
			page.choose(key === "Escape" ? {search: ""} : {});
		} else {
			return false;
		}
		return true;
	}

	/**
	 * Gives whether the key meant anything.
	 * @param {KeyboardEvent} event
	 */
	press(event) {
		const page = this.page, cursor = page.cursor, key = event.key, element = /** @type {HTMLElement} */ (event.target);
		if (element.closest("dialog"))
			return false;
		if (element.id === "search")
			return this.pressInSearch(event);
		if (key === "Escape") {
			this.undo();
		} else if (element.closest("select, details[open]") || (key === "Enter" && element.matches("button, summary"))) {
			return false;
		} else if (key.startsWith("Arrow")) {
			cursor.move(key);
		} else if (key === "Enter" && cursor.box) {
			page.choose({zoom: cursor.box.path()});
		} else if (key === "f" && page.status.fn) {
			page.choose({focus: page.status.fn, zoom: []});
		} else if (key === "Backspace") {
			page.choose({zoom: page.zoomed.path().slice(0, -1)});
		} else if (key === "/") {
			inputById("search").focus();
			inputById("search").select();
		} else if (BUTTON_KEYS[key]) {
			byId(BUTTON_KEYS[key]).click();
		} else {
			return false;
		}
		return true;
	}
}
