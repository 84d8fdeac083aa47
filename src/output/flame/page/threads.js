// The menu that chooses threads, one by one or all of a name.
"use strict";
/* exported ThreadMenu */

const MOST_THREADS_LISTED = 300;

/**
 * One line of the menu: a thread, or all that have one name.
 * @typedef {{name: string, ids: string, threads: number[], members: ThreadEntry[]}} ThreadEntry
 */

class ThreadMenu {
	/** @param {Page} page */
	constructor(page) {
		/** @type {Map<string, ThreadEntry>} */
		const groups = new Map();
		/** @type {Map<string, ThreadEntry>} In a comparison, threads have no ids, so namesakes are one. */
		const members = new Map();
		page.profile.threads.forEach(({name, ids}, thread) => {
			const group = groups.get(name) || {name, ids: "", threads: [], members: []};
			const member = members.get(`${name} ${ids}`) || {name, ids, threads: [], members: []};
			if (!member.threads.length)
				group.members.push(member);
			group.threads.push(thread);
			member.threads.push(thread);
			groups.set(name, group);
			members.set(`${name} ${ids}`, member);
		});
		this.page = page;
		this.entries = [...groups.values()].map(group => group.members.length > 1 ? group : group.members[0]);
		/** @type {Set<ThreadEntry>} The groups whose members are listed. */
		this.opened = new Set();
		/** @type {[ThreadEntry, HTMLInputElement, HTMLElement][]} */
		this.lines = [];
		this.menu = /** @type {HTMLDetailsElement} */ (byId("threads"));
		this.menu.ontoggle = byId("thread-filter").oninput = () => this.list();
		byId("all-threads").onclick = () => this.show(this.filtered(), true);
		byId("no-threads").onclick = () => this.show(this.filtered(), false);
		byId("only-threads").onclick = () => this.showOnly(this.filtered());
		byId("merge-threads").onchange = () => page.choose({mergesThreads: inputById("merge-threads").checked, zoom: []});
	}

	filtered() {
		const wanted = inputById("thread-filter").value.trim().toLowerCase();
		/** @param {ThreadEntry} entry */
		const fits = ({name, ids}) => `${name} ${ids}`.toLowerCase().includes(wanted);
		return this.entries.flatMap(entry => fits(entry) ? [entry] : entry.members.filter(fits));
	}

	/** @param {ThreadEntry[]} entries @param {boolean} isShown */
	show(entries, isShown, hiddenThreads = new Set(this.page.choices.hiddenThreads)) {
		for (const thread of entries.flatMap(entry => entry.threads))
			hiddenThreads[isShown ? "delete" : "add"](thread);
		this.page.choose({hiddenThreads});
	}

	/** @param {ThreadEntry[]} entries */
	showOnly(entries) {
		this.show(entries, true, new Set(this.page.profile.threads.keys()));
	}

	/** @param {ThreadEntry} entry */
	weightOf(entry) {
		return entry.threads.reduce((sum, thread) => sum.add(this.page.selected.byThread, thread), new Amount()).bothWeights;
	}

	/** @param {ThreadEntry} group */
	opener(group) {
		const button = make("button", "opener", counted(group.members.length, "thread"));
		button.setAttribute("aria-expanded", String(this.opened.has(group)));
		button.onclick = () => {
			const position = [...document.querySelectorAll(".opener")].indexOf(button);
			if (!this.opened.delete(group))
				this.opened.add(group);
			this.list();
			/** @type {HTMLElement} */ (document.querySelectorAll(".opener")[position]).focus();
		};
		return button;
	}

	/** @param {ThreadEntry} entry @param {string} className */
	line(entry, className) {
		const tick = make("input", ""), weight = make("span", "faint weight"), only = make("button", "only", "only");
		tick.type = "checkbox";
		tick.onchange = () => this.show([entry], tick.checked);
		only.onclick = () => this.showOnly([entry]);
		this.lines.push([entry, tick, weight]);
		const label = make("label", "", tick, make("span", "name", entry.name), make("span", "faint", entry.ids));
		return make("div", className, label, entry.members.length ? this.opener(entry) : "", weight, only);
	}

	/**
	 * The heaviest first.
	 * @param {ThreadEntry[]} entries @param {string} className @returns {HTMLElement[]}
	 */
	linesOf(entries, className) {
		const sorted = entries.map(entry => ({entry, weight: this.weightOf(entry)})).sort((a, b) => b.weight - a.weight);
		const lines = sorted.slice(0, MOST_THREADS_LISTED).flatMap(({entry}) =>
			[this.line(entry, className), ...this.opened.has(entry) ? this.linesOf(entry.members, "thread member") : []]);
		const unlisted = entries.length - MOST_THREADS_LISTED;
		return unlisted > 0 ? [...lines, make("div", "faint", `Type a name or id to find the other ${formatCount(unlisted)}.`)] : lines;
	}

	/** The order then holds while the menu is in use. */
	list() {
		this.lines = [];
		byId("thread-list").replaceChildren(...this.menu.open ? this.linesOf(this.filtered(), "thread") : []);
		this.draw();
	}

	draw() {
		const {choices: {hiddenThreads, mergesThreads}, profile: {threads}, scale} = this.page;
		/** @param {typeof threads} some of which a renamed thread has several */
		const count = some => new Set(some.map(({name, ids}) => ids || name)).size;
		const part = hiddenThreads.size ? `${formatCount(count(threads.filter((_, thread) => !hiddenThreads.has(thread))))} of ` : "";
		byId("threads-label").textContent = part + counted(count(threads), "thread");
		byId("threads-label").classList.toggle("on", hiddenThreads.size > 0);
		inputById("merge-threads").checked = mergesThreads;
		for (const [entry, tick, weight] of this.lines) {
			const hidden = entry.threads.filter(thread => hiddenThreads.has(thread)).length;
			tick.checked = !hidden;
			tick.indeterminate = hidden > 0 && hidden < entry.threads.length;
			weight.textContent = scale.format(this.weightOf(entry));
		}
	}
}
