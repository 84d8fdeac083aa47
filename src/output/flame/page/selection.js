// Sums the samples of the chosen event, threads and range, and those that a search matches.
"use strict";
/* exported Selected, Matches */

class Selected {
	/** @param {Profile} profile @param {Choices} choices */
	constructor(profile, choices) {
		const {sliceCount, threads} = profile.about, nodeCount = profile.tree.nodeCount;
		this.profile = profile;
		this.range = choices.range || [0, sliceCount - 1];
		/** Whether the totals of functions may lack what is merged. */
		this.missesCallers = Boolean(profile.about.mergedShare && (choices.range || choices.hiddenThreads.size));
		this.event = choices.event;
		/** For each series: 0 if it is of another event, 1 if its thread is hidden, 2 if it counts. */
		this.standings = Uint8Array.from(profile.series, ({event, thread}) =>
			event !== choices.event ? 0 : choices.hiddenThreads.has(thread) ? 1 : 2);
		this.sides = Uint8Array.from(profile.series, series => series.side);
		this.self = new Amounts(profile, nodeCount);
		this.total = new Amounts(profile, nodeCount);
		/** Outside the range too. */
		this.bySlice = new Amounts(profile, sliceCount);
		/** The hidden ones too. */
		this.byThread = new Amounts(profile, threads.length);
		this.selfByFunction = new Amounts(profile, profile.functions.length);
		this.totalByFunction = new Amounts(profile, profile.functions.length);
		this.sumCells();
		this.sumNodes();
		if (profile.about.mergedShare && !this.missesCallers)
			this.takeUnmergedTotals();
	}

	sumCells() {
		const {node, series, slice, samples, weight} = this.profile.cells, [first, last] = this.range;
		const threadOf = Int32Array.from(this.profile.series, each => each.thread);
		for (let i = 0; i < node.length; i++) {
			const standing = this.standings[series[i]], side = this.sides[series[i]];
			if (standing === 2)
				this.bySlice.count(slice[i], side, weight[i], samples[i]);
			if (!standing || slice[i] < first || slice[i] > last)
				continue;
			this.byThread.count(threadOf[series[i]], side, weight[i], samples[i]);
			if (standing === 2)
				this.self.count(node[i], side, weight[i], samples[i]);
		}
	}

	sumNodes() {
		const {parentOf, functionOf, isOutermost} = this.profile;
		this.total.values.set(this.self.values);
		for (let node = parentOf.length - 1; node; node--) {
			this.total.add(parentOf[node], this.total, node);
			this.selfByFunction.add(functionOf[node], this.self, node);
			if (isOutermost[node])
				this.totalByFunction.add(functionOf[node], this.total, node);
		}
	}

	takeUnmergedTotals() {
		this.totalByFunction.values.fill(0);
		for (const [event, fn, side, weight, samples] of this.profile.tree.totals) {
			if (event === this.event)
				this.totalByFunction.count(fn, side, weight, samples);
		}
	}
}

/** The samples that have a matching function anywhere in their stack. */
class Matches {
	/** @param {Selected} selected @param {string} text */
	constructor(selected, text) {
		const profile = selected.profile, {parentOf, functionOf} = profile;
		const covered = new Uint8Array(parentOf.length);
		this.isPattern = false;
		this.isInvalid = false;
		this.functions = this.findFunctions(profile, text);
		this.amount = new Amount();
		this.bySlice = new Amounts(profile, profile.about.sliceCount);
		for (let node = 1; node < covered.length; node++) {
			covered[node] = covered[parentOf[node]] | this.functions[functionOf[node]];
			if (covered[node] > covered[parentOf[node]])
				this.amount.add(selected.total, node);
		}
		const {node, series, slice, samples, weight} = profile.cells;
		for (let i = 0; i < node.length; i++) {
			if (covered[node[i]] && selected.standings[series[i]] === 2)
				this.bySlice.count(slice[i], selected.sides[series[i]], weight[i], samples[i]);
		}
	}

	/**
	 * The text as it is, since names are full of ( [ * and +; as a regular expression only if no name holds it.
	 * @param {Profile} profile @param {string} text
	 */
	findFunctions(profile, text) {
		/** @param {string} source */
		const test = source => {
			const pattern = new RegExp(source, /[A-Z]/.test(source.replace(/\\./g, "")) ? "" : "i");
			return Uint8Array.from(profile.functions, ({name}, fn) => fn && pattern.test(name) ? 1 : 0);
		};
		const literal = test(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
		this.isPattern = !literal.includes(1);
		try {
			return this.isPattern ? test(text) : literal;
		} catch (error) {
			this.isInvalid = true;
			return literal;
		}
	}
}
