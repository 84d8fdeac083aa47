// Weights and counts of samples: adding, comparing and wording them.
"use strict";
/* exported Amount, Amounts, Scale, counted, formatCount, formatTime */

/** The other side is the base of a comparison, or else time off the CPU. */
class Amount {
	constructor() {
		this.weight = 0;
		this.samples = 0;
		this.otherWeight = 0;
		this.otherSamples = 0;
	}

	/** @param {Amounts} amounts @param {number} index */
	add(amounts, index) {
		const values = amounts.values, at = index * amounts.stride;
		this.weight += values[at];
		this.samples += values[at + 1];
		if (amounts.stride > 2) {
			this.otherWeight += values[at + 2];
			this.otherSamples += values[at + 3];
		}
		return this;
	}

	get bothWeights() {
		return this.weight + this.otherWeight;
	}

	get bothSamples() {
		return this.samples + this.otherSamples;
	}
}

/** One Amount for each node, function, thread or slice, in one array. */
class Amounts {
	/** @param {Profile} profile @param {number} count */
	constructor(profile, count) {
		this.stride = profile.hasSides ? 4 : 2;
		this.values = new Float64Array(count * this.stride);
	}

	/** @param {number} index @param {number} side @param {number} weight @param {number} samples */
	count(index, side, weight, samples) {
		const at = index * this.stride + side * 2;
		this.values[at] += weight;
		this.values[at + 1] += samples;
	}

	/** @param {number} index @param {Amounts} from @param {number} fromIndex */
	add(index, from, fromIndex) {
		for (let stride = this.stride, i = 0; i < stride; i++)
			this.values[index * stride + i] += from.values[fromIndex * stride + i];
	}

	/** @param {number} index */
	isEmpty(index) {
		const at = index * this.stride;
		return !this.values[at] && !this.values[at + this.stride - 2];
	}

	/** @param {number} index */
	at(index) {
		return new Amount().add(this, index);
	}
}

const formatCount = new Intl.NumberFormat("en-US", {maximumFractionDigits: 0}).format;

/** @param {number} count @param {string} noun */
function counted(count, noun) {
	return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} ns */
function formatTime(ns) {
	const power = ns ? Math.max(0, Math.min(3, Math.floor(Math.log10(ns) / 3))) : 2;
	const number = ns / 1000 ** power;
	return `${Number(number.toFixed(number < 10 ? 3 : number < 100 ? 2 : 1))} ${["ns", "µs", "ms", "s"][power]}`;
}

/** @param {number} number @param {(size: number) => string} format */
function signed(number, format) {
	return (number < 0 ? "−" : "+") + format(Math.abs(number));
}

/** What the amounts of one selection are measured in, and against. */
class Scale {
	/** @param {Profile} profile @param {Choices} choices @param {Amount} whole */
	constructor(profile, choices, whole) {
		const [, isTime, grain, otherGrain] = profile.about.events[choices.event];
		this.whole = whole;
		this.isTime = Boolean(isTime);
		this.grain = grain;
		this.otherGrain = otherGrain;
		this.isComparison = Boolean(profile.about.isComparison);
		this.isWall = Boolean(profile.about.isWall) && !this.isComparison;
		this.widths = choices.widths;
		this.asShares = this.isComparison && choices.asShares;
		this.measure = this.asShares ? "share" : this.isTime ? "time" : "count";
		this.hasBothSides = whole.weight > 0 && whole.otherWeight > 0;
	}

	/**
	 * What makes the base's total that of the other side, if shares are compared.
	 * @param {boolean} asShares
	 */
	baseFactor(asShares) {
		return asShares && this.hasBothSides ? this.whole.weight / this.whole.otherWeight : 1;
	}

	/** @param {Amount} amount */
	widthOf(amount) {
		const before = amount.otherWeight * this.baseFactor(this.asShares);
		return (this.widths === "before" ? 0 : amount.weight) + (this.widths === "after" ? 0 : before);
	}

	/**
	 * From -1 for what vanished to 1 for what is new; 0 within noise. It follows the user's choices, so it cannot come
	 * from metric/noise.c, but a test holds the two together.
	 * @param {Amount} amount
	 */
	changeOf(amount, asShares = this.asShares) {
		const Z_95 = 1.96, factor = this.baseFactor(asShares);
		const after = amount.weight, before = amount.otherWeight * factor, baseGrain = this.otherGrain * factor;
		const rest = asShares && this.hasBothSides ? 1 - amount.bothWeights / this.whole.bothWeights : 1;
		const noise = Z_95 * Math.sqrt((before * this.grain + after * baseGrain) * rest) + (this.grain + baseGrain) / 2;
		const larger = Math.max(after, before);
		return Math.abs(after - before) > noise + larger * Number.EPSILON ? (after - before) / larger : 0;
	}

	/** @param {Amount} amount */
	trendOf(amount, asShares = this.asShares) {
		return ["less", "same", "more"][Math.sign(this.changeOf(amount, asShares)) + 1];
	}

	/** @param {number} weight */
	format(weight) {
		return this.isTime ? formatTime(weight) : formatCount(weight);
	}

	/** @param {number} part */
	percent(part, whole = this.whole.bothWeights) {
		const percent = whole ? 100 * part / whole : 0;
		return percent && percent < 0.005 ? "<0.01%" : `${percent.toFixed(2)}%`;
	}

	/** @param {Amount} amount */
	difference(amount) {
		return signed(amount.weight - amount.otherWeight, size => this.format(size));
	}

	/** @param {Amount} amount */
	ratio(amount) {
		if (!amount.weight || !amount.otherWeight)
			return amount.weight ? "new" : amount.otherWeight ? "gone" : "";
		return signed(100 * (amount.weight / amount.otherWeight - 1), size => `${size.toFixed(1)}%`);
	}

	/** @param {Amount} amount */
	shares(amount) {
		return `${this.percent(amount.otherWeight, this.whole.otherWeight)} → ${this.percent(amount.weight, this.whole.weight)}`;
	}

	/**
	 * In percentage points.
	 * @param {Amount} amount
	 */
	shareChange(amount) {
		return 100 * (amount.weight / (this.whole.weight || 1) - amount.otherWeight / (this.whole.otherWeight || 1));
	}

	/** @param {Amount} amount */
	shareDifference(amount) {
		return signed(this.shareChange(amount), size => `${size.toFixed(2)} pt`);
	}

	/**
	 * What an amount is made of.
	 * @param {Amount} amount
	 */
	partsOf(amount) {
		return this.isWall ? [`${this.format(amount.weight)} on CPU`, `${this.format(amount.otherWeight)} off CPU`] :
			[counted(amount.bothSamples, "sample")];
	}

	/** @param {Amount} amount */
	describe(amount) {
		if (!this.isComparison)
			return [this.format(amount.bothWeights), ...this.partsOf(amount)].join(" · ");
		const doubt = this.changeOf(amount, false) ? "" : ", within noise";
		const change = amount.weight === amount.otherWeight ? "no change" : this.ratio(amount) + doubt;
		return `${this.format(amount.otherWeight)} → ${this.format(amount.weight)} (${change})`;
	}

	/**
	 * Short enough for two to fit in a line.
	 * @param {Amount} amount
	 */
	summarize(amount) {
		if (this.isComparison)
			return `${this.format(amount.otherWeight)} → ${this.format(amount.weight)} (${this.shares(amount)})`;
		return `${this.percent(amount.bothWeights)} (${this.isWall ? this.partsOf(amount).join(", ") : this.format(amount.bothWeights)})`;
	}
}
