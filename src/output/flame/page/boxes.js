// The boxes of the graph, upright or inverted. Each finds its children only once it is wide enough to draw.
"use strict";
/* exported BoxTree */

class Box {
	/** @param {number} fn @param {Box | null} parent */
	constructor(fn, parent) {
		this.fn = fn;
		this.parent = parent;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		this.amount = new Amount();
		/** @type {number[]} The profile's nodes that it stands for. */
		this.nodes = [];
		/** @type {number[]} When inverted: for each of those, the callee whose amount it carries. */
		this.origins = [];
		/** @type {Box[] | null} */
		this.children = null;
	}

	/** The functions that lead here from the root. */
	path() {
		const path = [];
		for (let box = /** @type {Box} */ (this); box.parent; box = box.parent)
			path.push(box.fn);
		return path.reverse();
	}

	/**
	 * Whether its function is also on the way here from that depth.
	 * @param {number} depth
	 */
	recursAfter(depth) {
		let box = this.parent;
		while (box && box.depth >= depth && box.fn !== this.fn)
			box = box.parent;
		return Boolean(box && box.depth >= depth);
	}
}

class BoxTree {
	/** @param {Selected} selected @param {Scale} scale @param {Choices} choices */
	constructor(selected, scale, choices) {
		this.profile = selected.profile;
		this.selected = selected;
		this.scale = scale;
		this.choices = choices;
		/** The function whose nested calls count as calls of the root; 0 for none. */
		this.folded = choices.isInverted ? 0 : choices.focus;
		this.carried = this.folded ? this.sumUpToFocus() : choices.isInverted && !choices.focus ? selected.self : selected.total;
		/** @type {(Box | null)[]} By function: the child so far of the box that is being opened. */
		this.siblings = this.profile.functions.map(() => null);
		this.root = new Box(choices.focus, null);
		if (choices.focus)
			this.gatherFocus();
		else
			this.gatherAll();
	}

	gatherAll() {
		this.root.amount.add(this.selected.total, 0);
		if (!this.choices.mergesThreads) {
			this.root.nodes.push(0);
			return;
		}
		for (let node = this.profile.firstChild[0]; node; node = this.profile.nextSibling[node])
			this.root.nodes.push(node);
	}

	/** Each node's total, less what is under further calls of the focus. So a sample belongs to the innermost call. */
	sumUpToFocus() {
		const {functionOf, parentOf} = this.profile, sums = new Amounts(this.profile, parentOf.length);
		sums.values.set(this.selected.self.values);
		for (let node = parentOf.length - 1; node; node--) {
			if (functionOf[node] !== this.folded)
				sums.add(parentOf[node], sums, node);
		}
		return sums;
	}

	gatherFocus() {
		const {functionOf, isOutermost} = this.profile, root = this.root;
		for (let node = 1; node < functionOf.length; node++) {
			if (functionOf[node] === root.fn && (this.folded || isOutermost[node])) {
				root.nodes.push(node);
				root.amount.add(this.carried, node);
			}
		}
		root.origins = root.nodes;
	}

	/** @param {Box} parent @param {Box[]} children @param {number} node @param {number} origin */
	addToChild(parent, children, node, origin) {
		const fn = this.profile.functionOf[node];
		if (fn === this.folded || this.carried.isEmpty(origin))
			return;
		let child = this.siblings[fn];
		if (!child)
			children.push(child = this.siblings[fn] = new Box(fn, parent));
		child.nodes.push(node);
		if (this.choices.isInverted)
			child.origins.push(origin);
		child.amount.add(this.carried, origin);
	}

	/** @param {Box} box @param {Box[]} children */
	findChildren(box, children) {
		const {parentOf, firstChild, nextSibling} = this.profile;
		if (!this.choices.isInverted) {
			for (const parent of box.nodes) {
				for (let node = firstChild[parent]; node; node = nextSibling[node])
					this.addToChild(box, children, node, node);
			}
		} else if (!box.fn) {
			for (let node = 1; node < parentOf.length; node++)
				this.addToChild(box, children, node, node);
		} else {
			for (let i = 0; i < box.nodes.length; i++) {
				const caller = parentOf[box.nodes[i]];
				if (this.choices.mergesThreads ? parentOf[caller] : caller)
					this.addToChild(box, children, caller, box.origins[i]);
			}
			box.nodes = box.origins = []; // they can be millions, and are of no more use
		}
	}

	/**
	 * In the order in which they are drawn.
	 * @param {Box} box
	 */
	childrenOf(box) {
		if (box.children)
			return box.children;
		/** @type {Box[]} */
		const children = [], {functions} = this.profile, scale = this.scale;
		this.findChildren(box, children);
		for (const child of children)
			this.siblings[child.fn] = null;
		children.sort((a, b) => {
			const first = functions[a.fn].name, second = functions[b.fn].name;
			return (this.choices.bySize && scale.widthOf(b.amount) - scale.widthOf(a.amount)) ||
				(first < second ? -1 : first > second ? 1 : a.fn - b.fn);
		});
		return box.children = children.filter(child => scale.widthOf(child.amount));
	}

	/**
	 * What none of its callees has; null for a box of callers.
	 * @param {Box} box
	 */
	selfOf(box) {
		if (this.choices.isInverted)
			return box.depth ? null : this.selected.selfByFunction.at(box.fn);
		return box.nodes.reduce((sum, node) => sum.add(this.selected.self, node), new Amount());
	}

	/** @param {number} origin a node, or 0 for none */
	widthFrom(origin) {
		return origin ? this.scale.widthOf(this.carried.at(origin)) : 0;
	}

	/** By node: the heaviest origin of an amount that the node's box carries; 0 if it has no box. */
	findOrigins() {
		const {parentOf, functionOf, isOutermost} = this.profile, {isInverted, focus} = this.choices;
		const origins = new Int32Array(parentOf.length);
		for (let node = 1; !isInverted && node < origins.length; node++)
			origins[node] = !focus || functionOf[node] === focus || origins[parentOf[node]] ? node : 0;
		for (let node = origins.length - 1; isInverted && node; node--) {
			if ((!focus || (functionOf[node] === focus && isOutermost[node])) && this.widthFrom(node) > this.widthFrom(origins[node]))
				origins[node] = node;
			if (this.widthFrom(origins[node]) > this.widthFrom(origins[parentOf[node]]))
				origins[parentOf[node]] = origins[node];
		}
		return origins;
	}

	/** @param {number} node @param {number} origin */
	boxOf(node, origin) {
		const {parentOf, functionOf} = this.profile, {isInverted, focus, mergesThreads} = this.choices, path = [];
		if (isInverted) {
			for (let at = origin; at !== parentOf[node]; at = parentOf[at])
				path.push(functionOf[at]);
			return this.follow(path.slice(focus ? 1 : 0));
		}
		for (let at = node; functionOf[at] !== focus; at = parentOf[at])
			path.push(functionOf[at]);
		return this.follow(path.reverse().slice(mergesThreads && !focus ? 1 : 0));
	}

	/**
	 * For each wanted function, the heaviest first: a way to make the box of its heaviest call, however narrow that is.
	 * @param {(fn: number) => boolean} isWanted
	 */
	heaviestOfEach(isWanted) {
		const {parentOf, functionOf} = this.profile, origins = this.findOrigins();
		/** @type {Map<number, number>} */
		const nodes = new Map();
		/** @param {number} node */
		const widthAt = node => node && this.widthFrom(origins[node]);
		for (let node = 1; node < origins.length; node++) {
			const fn = functionOf[node], hasBox = parentOf[node] || !this.choices.mergesThreads;
			if (hasBox && isWanted(fn) && widthAt(node) > widthAt(nodes.get(fn) || 0))
				nodes.set(fn, node);
		}
		return [...nodes.values()].sort((a, b) => widthAt(b) - widthAt(a)).map(node => () => this.boxOf(node, origins[node]));
	}

	/**
	 * The widest box at the end of as much of a path as there is, if the interpreter's functions count in neither.
	 * @param {number[]} path
	 */
	counterpartOf(path) {
		const {functions} = this.profile, scale = this.scale;
		let boxes = [this.root];
		for (const fn of path.filter(each => !functions[each].isInterpreter)) {
			const found = [], open = [...boxes];
			for (const box of open) { // which grows
				for (const child of this.childrenOf(box)) {
					if (child.fn === fn)
						found.push(child);
					else if (functions[child.fn].isInterpreter)
						open.push(child);
				}
			}
			if (!found.length)
				break;
			boxes = found;
		}
		return boxes.reduce((widest, box) => scale.widthOf(box.amount) > scale.widthOf(widest.amount) ? box : widest);
	}

	/**
	 * The box at the end of as much of a path as there is.
	 * @param {number[]} path
	 */
	follow(path) {
		let box = this.root;
		for (const fn of path) {
			const child = this.childrenOf(box).find(each => each.fn === fn);
			if (!child)
				break;
			box = child;
		}
		return box;
	}
}
