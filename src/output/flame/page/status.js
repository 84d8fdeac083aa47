// The line under the graph, and copying the name that it shows.
"use strict";
/* exported Status */

class Status {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
		/** The function that it is about; 0 for none. */
		this.fn = 0;
		byId("copy").onclick = () => this.copy();
		document.addEventListener("copy", event => {
			const isTyping = document.activeElement instanceof HTMLInputElement;
			if (!this.fn || !event.clipboardData || isTyping || String(getSelection()))
				return;
			event.clipboardData.setData("text/plain", page.profile.functions[this.fn].name);
			event.preventDefault();
			byId("copy").textContent = "Copied";
		});
	}

	/** navigator.clipboard is missing from a page that is served over plain HTTP. */
	copy() {
		if (document.activeElement instanceof HTMLInputElement)
			document.activeElement.blur();
		/** @type {Selection} */ (getSelection()).removeAllRanges();
		if (!document.execCommand("copy"))
			byId("copy").textContent = "Press Ctrl-C";
	}

	/** @param {string} subject @param {string} text */
	show(subject, text, fn = 0) {
		const status = byId("status");
		if (status.textContent === subject + text && fn === this.fn) // a selection in it would be lost
			return;
		this.fn = fn;
		status.replaceChildren(make("b", "", subject), make("span", "", text));
		byId("copy").textContent = "Copy name";
		inputById("copy").disabled = !fn;
	}

	/** What is pointed at, or else the zoomed box. */
	draw() {
		const {cursor, zoomed, scale, profile} = this.page, box = cursor.box || (cursor.fn ? null : zoomed);
		const fn = box ? box.fn : cursor.fn;
		const figures = figuresOf(this.page, fn, box).map(({label, amount, doubt}) => `${label} ${doubt}${scale.summarize(amount)}`);
		this.show(profile.functions[fn].name, ` ${figures.join(" · ")}`, fn);
	}
}
