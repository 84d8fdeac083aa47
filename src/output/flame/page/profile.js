// Reads the profile that page.c and packing.c put in the page.
"use strict";
/* exported Profile */

/**
 * @typedef {object} Description
 * @property {string} title
 * @property {string} command
 * @property {string} health
 * @property {string[]} warnings
 * @property {number} isComparison
 * @property {number} isWall
 * @property {number} isInverted
 * @property {number} comparesShares
 * @property {number} hidesInterpreter
 * @property {number} shownEvent
 * @property {number} mergedShare 0 if nothing is merged
 * @property {number} sliceCount
 * @property {number} sliceWidth in nanoseconds
 * @property {number} palestChange
 * @property {[name: string, legend: string, light: number[], dark: number[]][]} paints hue, saturation and lightness
 * @property {[name: string, object: string, detail: string, paint: number, hue: number, lightness: number,
 *             isInterpreter: number][]} functions
 * @property {[name: string, isTime: number, grain: number, otherGrain: number][]} events
 * @property {[name: string, pid: number, tid: number][]} threads
 * @property {[event: number, thread: number, side: number, usualWeight: number][]} series
 * @property {Tree[]} trees any second one has the opposite of hidesInterpreter
 *
 * @typedef {object} Tree
 * @property {number} nodeCount
 * @property {number} cellCount
 * @property {[event: number, fn: number, side: number, weight: number, samples: number][]} totals
 *           of each function, from before any merging
 */

/** The numbers of packing.h. They may pass 32 bits, so there is no shifting. */
class NumberReader {
	/** @param {string} text */
	constructor(text) {
		this.bytes = new TextEncoder().encode(text);
		this.position = 0;
	}

	next() {
		for (let number = 0, scale = 1; ; scale *= 32) {
			const digit = this.bytes[this.position++] - 63;
			if (!(digit >= 32)) // also past the end
				return number + digit * scale;
			number += (digit - 32) * scale;
		}
	}
}

/** A tree of calls, in which a parent comes before its children, and the cells of its nodes. */
class Profile {
	/** @param {Description} about @param {Tree} tree @param {string} packed */
	constructor(about, tree, packed) {
		this.about = about;
		this.tree = tree;
		this.functions = about.functions.map(([name, object, detail, paint, hueShift, lightnessShift, isInterpreter]) =>
			({name, object, detail, kind: about.paints[paint][0], hueShift, lightnessShift, isInterpreter}));
		this.threads = about.threads.map(([name, pid, tid]) => ({name, ids: !tid ? "" : pid === tid ? `${pid}` : `${pid}/${tid}`}));
		this.series = about.series.map(([event, thread, side, usualWeight]) => ({event, thread, side, usualWeight}));
		this.hasSides = this.series.some(series => series.side);
		this.parentOf = new Int32Array(tree.nodeCount);
		this.functionOf = new Int32Array(tree.nodeCount);
		/** 0 for none, as the root is nobody's child. */
		this.firstChild = new Int32Array(tree.nodeCount);
		this.nextSibling = new Int32Array(tree.nodeCount);
		this.cells = {
			node: new Int32Array(tree.cellCount),
			series: new Int32Array(tree.cellCount),
			slice: new Uint16Array(tree.cellCount),
			samples: new Uint32Array(tree.cellCount),
			weight: new Float64Array(tree.cellCount),
		};
		this.readNodes(new NumberReader(packed));
		this.isOutermost = this.findOutermost();
		const isUsed = new Uint8Array(this.functions.length);
		this.functionOf.forEach(fn => isUsed[fn] = 1);
		/** The paints that its boxes may have. */
		this.kinds = new Set([...this.functions.filter((_, fn) => isUsed[fn]).map(fn => fn.kind), this.hasSides ? "offCpu" : ""]);
		this.firstCuts = this.findFirstCuts();
	}

	/** @param {NumberReader} numbers */
	readNodes(numbers) {
		const parents = [0]; // by depth
		for (let node = 0, cell = 0, depth = 0; node < this.tree.nodeCount; node++) {
			const head = numbers.next();
			depth = head & 1 ? numbers.next() : depth + 1;
			const parent = parents[depth];
			parents[depth + 1] = node;
			this.functionOf[node] = head >>> 2;
			this.parentOf[node] = parent;
			if (node) {
				this.nextSibling[node] = this.firstChild[parent];
				this.firstChild[parent] = node;
			}
			for (let more = head & 2; more;)
				more = this.readCell(numbers, node, cell++);
		}
	}

	/**
	 * Gives whether another follows.
	 * @param {NumberReader} numbers @param {number} node @param {number} cell
	 */
	readCell(numbers, node, cell) {
		const head = numbers.next(), count = head & 1 ? numbers.next() : 2, cells = this.cells;
		const key = head >>> 2, series = key % this.series.length, samples = count >>> 1;
		cells.node[cell] = node;
		cells.series[cell] = series;
		cells.slice[cell] = (key - series) / this.series.length;
		cells.samples[cell] = samples;
		cells.weight[cell] = count & 1 ? numbers.next() : samples * this.series[series].usualWeight;
		return head & 2;
	}

	/** Marks the nodes with no caller of the same function, so that recursion counts once. */
	findOutermost() {
		const {parentOf, functionOf, firstChild, nextSibling} = this;
		const marks = new Uint8Array(parentOf.length), open = new Int32Array(this.functions.length);
		for (let node = firstChild[0]; node;) {
			marks[node] = open[functionOf[node]]++ ? 0 : 1;
			let next = firstChild[node];
			for (; !next && node; node = parentOf[node]) {
				open[functionOf[node]]--;
				next = nextSibling[node];
			}
			node = next;
		}
		return marks;
	}

	/** The cut marks that have no other among their callers, so that a stack with several counts once. */
	findFirstCuts() {
		const {parentOf, functionOf} = this, isUnderCut = new Uint8Array(parentOf.length), nodes = [];
		const isCut = Uint8Array.from(this.functions, ({kind}) => Number(kind === "cut"));
		for (let node = 1; node < parentOf.length; node++) {
			isUnderCut[node] = isUnderCut[parentOf[node]] | isCut[functionOf[node]];
			if (isUnderCut[node] > isUnderCut[parentOf[node]])
				nodes.push(node);
		}
		return nodes;
	}

	/**
	 * Whether it is code, and not the root or a thread's name.
	 * @param {number} fn
	 */
	isCode(fn) {
		return !["root", "thread"].includes(this.functions[fn].kind);
	}
}
