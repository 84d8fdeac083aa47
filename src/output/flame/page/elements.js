// Finding and making elements. Text only ever goes in as text, since names come from a recording.
"use strict";
/* exported byId, inputById, make, clipped, singleClick, penFor */

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function inputById(id) {
	return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {(Node | string)[]} children
 */
function make(tag, className, ...children) {
	const element = document.createElement(tag);
	if (className)
		element.className = className;
	element.append(...children);
	return element;
}

/** @param {string} text @param {number} room in characters */
function clipped(text, room) {
	return text.length > room ? `${text.slice(0, room - 1)}…` : text;
}

/**
 * For what moves when it is clicked: the second half of a double click would hit something else.
 * @param {(event: MouseEvent) => void} handler
 */
function singleClick(handler) {
	return (/** @type {MouseEvent} */ event) => {
		if (event.detail < 2)
			handler(event);
	};
}

/**
 * Clears a canvas, and gives a context that draws in CSS pixels and in the canvas's font.
 * @param {HTMLElement} element
 */
function penFor(element) {
	const canvas = /** @type {HTMLCanvasElement} */ (element), style = getComputedStyle(canvas);
	canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
	canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
	const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
	pen.scale(devicePixelRatio, devicePixelRatio);
	pen.font = `${style.fontSize} ${style.fontFamily}`;
	return pen;
}
