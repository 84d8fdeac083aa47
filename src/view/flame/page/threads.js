// The menu that chooses threads.
"use strict";
/* exported ThreadMenu */

const MOST_THREADS_LISTED = 300;

/**
 * One line of the menu.
 * @typedef {{name: string, ids: string, threads: number[]}} ThreadEntry
 */

class ThreadMenu {
	/** @param {Page} page */
	constructor(page) {
		/** @type {Map<string, ThreadEntry>} In a comparison, threads have no ids, so namesakes share a line. */
		const entries = new Map();
		page.profile.about.threads.forEach(([name, pid, tid], thread) => {
			const ids = !tid ? "" : pid === tid ? `${pid}` : `${pid}/${tid}`, key = `${ids} ${name}`;
			const entry = entries.get(key) || {name, ids, threads: []};
			entry.threads.push(thread);
			entries.set(key, entry);
		});
		this.page = page;
		this.entries = [...entries.values()];
		this.menu = /** @type {HTMLDetailsElement} */ (byId("threads"));
		this.menu.ontoggle = byId("thread-filter").oninput = () => this.list();
		byId("all-threads").onclick = () => this.show(this.filtered(), true);
		byId("no-threads").onclick = () => this.show(this.filtered(), false);
		byId("merge-threads").onchange = () => page.choose({mergesThreads: inputById("merge-threads").checked, zoom: []});
		/** @type {[ThreadEntry, HTMLInputElement, HTMLElement][]} */
		this.lines = [];
	}

	filtered() {
		const wanted = inputById("thread-filter").value.toLowerCase();
		return this.entries.filter(({name, ids}) => `${name} ${ids}`.toLowerCase().includes(wanted));
	}

	/** @param {ThreadEntry[]} entries @param {boolean} isShown */
	show(entries, isShown, hiddenThreads = new Set(this.page.choices.hiddenThreads)) {
		for (const thread of entries.flatMap(entry => entry.threads))
			hiddenThreads[isShown ? "delete" : "add"](thread);
		this.page.choose({hiddenThreads});
	}

	/** @param {ThreadEntry} entry */
	weightOf(entry) {
		return entry.threads.reduce((sum, thread) => sum.add(this.page.selected.byThread, thread), new Amount()).bothWeights;
	}

	/** @param {ThreadEntry} entry */
	line(entry) {
		const tick = make("input", ""), weight = make("span", "faint"), only = make("button", "", "only");
		tick.type = "checkbox";
		tick.onchange = () => this.show([entry], tick.checked);
		only.onclick = () => this.show([entry], true, new Set(this.page.profile.about.threads.keys()));
		this.lines.push([entry, tick, weight]);
		const label = make("label", "", tick, make("span", "name", entry.name), make("span", "faint", entry.ids));
		return make("div", "thread", label, weight, only);
	}

	/** The heaviest first. The order then holds while the menu is in use. */
	list() {
		if (!this.menu.open)
			return;
		const entries = this.filtered().sort((a, b) => this.weightOf(b) - this.weightOf(a));
		const unlisted = entries.length - MOST_THREADS_LISTED;
		this.lines = [];
		byId("thread-list").replaceChildren(...entries.slice(0, MOST_THREADS_LISTED).map(entry => this.line(entry)));
		if (unlisted > 0)
			byId("thread-list").append(make("div", "faint", `Type a name or id to find the other ${formatCount(unlisted)}.`));
		this.draw();
	}

	draw() {
		/** @param {ThreadEntry} entry */
		const isShown = entry => !this.page.choices.hiddenThreads.has(entry.threads[0]);
		/** @param {ThreadEntry[]} entries of which a renamed thread has several */
		const count = entries => new Set(entries.map(({name, ids}) => ids || name)).size;
		const all = count(this.entries), shown = count(this.entries.filter(isShown));
		const part = this.page.choices.hiddenThreads.size ? `${formatCount(shown)} of ` : "";
		byId("threads-label").textContent = part + counted(all, "thread");
		for (const [entry, tick, weight] of this.lines) {
			tick.checked = isShown(entry);
			weight.textContent = this.page.scale.format(this.weightOf(entry));
		}
	}
}
