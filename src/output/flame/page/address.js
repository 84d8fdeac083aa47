// Keeps the user's choices in the page's address, so that they can be reloaded, sent, and undone with Back.
// Functions, threads and events go by name, as their numbers change when the page is made again.
"use strict";
/* exported Address */

/** @type {[parameter: string, choice: Switch][]} */
const ADDRESS_SWITCHES = [
	["inverted", "isInverted"], ["widest", "bySize"], ["merged", "mergesThreads"], ["shares", "asShares"],
	["table", "showsTable"], ["reversed", "isReversed"], ["dark", "isDark"], ["hide-interpreter", "hidesInterpreter"],
];
/** @type {[parameter: string, choice: "search" | "sortedBy"][]} */
const ADDRESS_TEXTS = [["search", "search"], ["sort", "sortedBy"]];

/**
 * FNV-1a.
 * @param {string} text
 */
function hashOf(text) {
	let hash = 0x811c9dc5;
	for (let i = 0; i < text.length; i++)
		hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
	return (hash >>> 0).toString(36);
}

class Address {
	/** @param {Profile} profile @param {Choices} defaults what an address need not say */
	constructor(profile, defaults) {
		this.profile = profile;
		this.defaults = defaults;
		/** @type {string[]} What the address that was last read names, and the profile lacks. */
		this.unknown = [];
		/** The kind of the last step, if more of that kind are to join it in the history. */
		this.step = "";
		/** @type {string[]} */
		this.madeKeys = [];
	}

	/** By function: its name or, if that is long or has a namesake, its start and a hash. */
	get functionKeys() {
		const LONGEST = 48, functions = this.profile.functions;
		if (!this.madeKeys.length) {
			const uses = new Map();
			functions.forEach(({name}) => uses.set(name, (uses.get(name) || 0) + 1));
			this.madeKeys = functions.map(({name, object, kind}) => name.length <= LONGEST && uses.get(name) === 1 ? name :
				`${[...name.slice(0, 2 * LONGEST)].slice(0, LONGEST).join("")}~${hashOf(`${name} ${object} ${kind}`)}`);
		}
		return this.madeKeys;
	}

	/**
	 * The keys of the hidden threads or of the others. A bare name stands for all its threads.
	 * @param {Set<number>} hidden @param {boolean} ofHidden
	 */
	threadKeys(hidden, ofHidden) {
		const threads = this.profile.threads;
		const split = new Set(threads.filter((_, thread) => hidden.has(thread) !== ofHidden).map(({name}) => name));
		return [...new Set(threads.filter((_, thread) => hidden.has(thread) === ofHidden)
			.map(({name, ids}) => split.has(name) ? `${name} ${ids}` : name))];
	}

	/** @param {Choices} choices */
	encode(choices) {
		const query = new URLSearchParams(), {events, sliceWidth} = this.profile.about;
		if (choices.event !== this.defaults.event)
			query.set("event", events[choices.event][0]);
		if (choices.hiddenThreads.size) {
			const hidden = this.threadKeys(choices.hiddenThreads, true), shown = this.threadKeys(choices.hiddenThreads, false);
			const listsShown = shown.length > 0 && shown.length <= hidden.length;
			(listsShown ? shown : hidden).forEach(key => query.append(listsShown ? "only" : "hide", key));
		}
		if (choices.range) {
			query.set("from", String(choices.range[0] * sliceWidth / 1e9));
			query.set("to", String((choices.range[1] + 1) * sliceWidth / 1e9));
		}
		for (const [parameter, choice] of ADDRESS_SWITCHES) {
			if (choices[choice] !== this.defaults[choice])
				query.set(parameter, choices[choice] ? "1" : "0");
		}
		for (const [parameter, choice] of ADDRESS_TEXTS) {
			if (choices[choice])
				query.set(parameter, choices[choice]);
		}
		if (choices.widths !== this.defaults.widths)
			query.set("widths", choices.widths);
		if (choices.focus)
			query.set("focus", this.functionKeys[choices.focus]);
		choices.zoom.forEach(fn => query.append("zoom", this.functionKeys[fn]));
		return query.toString();
	}

	/** @param {Choices} choices @param {string} step */
	write(choices, step) {
		const query = this.encode(choices);
		if (query === location.hash.slice(1))
			return;
		const url = location.href.split("#")[0] + (query && `#${query}`);
		history[step && step === this.step ? "replaceState" : "pushState"](null, "", url);
		this.step = step;
	}

	/**
	 * The positions of the wanted keys, up to the first that is unknown.
	 * @param {string[]} wanted @param {() => string[]} keys
	 */
	lookUp(wanted, keys) {
		const positions = new Map(wanted.length ? keys().map((key, position) => [key, position]) : []);
		const end = wanted.findIndex(key => !positions.has(key));
		if (end >= 0)
			this.unknown.push(wanted[end]);
		return wanted.slice(0, end < 0 ? undefined : end).map(key => Number(positions.get(key)));
	}

	/** @param {URLSearchParams} query */
	readThreads(query) {
		const listsShown = query.has("only"), keys = new Set(query.getAll(listsShown ? "only" : "hide")), unmet = new Set(keys);
		const hidden = new Set();
		this.profile.threads.forEach(({name, ids}, thread) => {
			const own = [name, `${name} ${ids}`];
			own.forEach(key => unmet.delete(key));
			if (own.some(key => keys.has(key)) !== listsShown)
				hidden.add(thread);
		});
		this.unknown.push(...[...unmet].slice(0, 3));
		return unmet.size === keys.size ? new Set() : hidden;
	}

	/** @param {URLSearchParams} query @returns {[number, number] | null} */
	readRange(query) {
		const {sliceCount, sliceWidth} = this.profile.about;
		if (!query.has("from") && !query.has("to"))
			return null;
		const from = query.get("from") || "0", to = query.get("to") || "Infinity", SLACK = 1e-6;
		const first = Math.max(0, Math.floor(Number(from) * 1e9 / sliceWidth + SLACK));
		const last = Math.min(sliceCount, Math.ceil(Number(to) * 1e9 / sliceWidth - SLACK)) - 1;
		if (first <= last && sliceCount > 1)
			return [first, last];
		this.unknown.push(`${from} s to ${to} s`);
		return null;
	}

	/** @returns {Choices} */
	read() {
		const query = new URLSearchParams(location.hash.slice(1)), about = this.profile.about;
		this.unknown = [];
		this.step = "";
		const [event = this.defaults.event] = this.lookUp(query.getAll("event"), () => about.events.map(([name]) => name));
		const [focus = 0] = this.lookUp(query.getAll("focus"), () => this.functionKeys);
		const choices = {
			...this.defaults, event, focus, zoom: this.lookUp(query.getAll("zoom"), () => this.functionKeys),
			hiddenThreads: this.readThreads(query), range: this.readRange(query),
			widths: ["before", "after"].find(side => about.isComparison && side === query.get("widths")) || this.defaults.widths,
		};
		for (const [parameter, choice] of ADDRESS_SWITCHES) {
			if (query.has(parameter))
				choices[choice] = query.get(parameter) !== "0";
		}
		for (const [parameter, choice] of ADDRESS_TEXTS)
			choices[choice] = query.get(parameter) || "";
		return choices;
	}
}
