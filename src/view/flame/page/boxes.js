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
}

class BoxTree {
	/** @param {Selected} selected @param {Scale} scale @param {Choices} choices */
	constructor(selected, scale, choices) {
		this.profile = selected.profile;
		this.selected = selected;
		this.scale = scale;
		this.choices = choices;
		this.carried = choices.isInverted && !choices.focus ? selected.self : selected.total;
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

	gatherFocus() {
		const {functionOf, isOutermost} = this.profile, root = this.root;
		for (let node = 1; node < functionOf.length; node++) {
			if (functionOf[node] === root.fn && isOutermost[node]) {
				root.nodes.push(node);
				root.amount.add(this.carried, node);
			}
		}
		root.origins = root.nodes;
	}

	/** @param {Box} parent @param {Box[]} children @param {number} node @param {number} origin */
	addToChild(parent, children, node, origin) {
		if (this.carried.isEmpty(origin))
			return;
		const fn = this.profile.functionOf[node];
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
	 * What none of its callees has; null when inverted.
	 * @param {Box} box
	 */
	selfOf(box) {
		return this.choices.isInverted ? null : box.nodes.reduce((sum, node) => sum.add(this.selected.self, node), new Amount());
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
