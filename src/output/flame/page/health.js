// What is wrong with the profile: all of it in a menu, and what matters most in banners.
"use strict";
/* exported Health */

/** In percent. What touches less of the profile gets no banner. */
const NOTABLE_SHARE = 1;

class Health {
	/** @param {Page} page */
	constructor(page) {
		const {warnings, health, mergedShare} = page.profile.about, count = warnings.length;
		this.page = page;
		this.cutMarks = page.profile.functions.flatMap(({kind}, fn) => kind === "cut" ? [fn] : []);
		// The banner on cut stacks is worked out from the graph instead.
		this.warning = warnings.find(warning => {
			const share = /\(([\d.]+)%\)/.exec(warning);
			return !warning.includes("stacks are cut") && !(share && Number(share[1]) < NOTABLE_SHARE);
		}) || "";
		/** @type {Set<string>} The ids of the banners that were closed. */
		this.closed = new Set();
		byId("health-menu").classList.toggle("troubled", count > 0);
		byId("health-label").textContent = count ? counted(count, "warning") : "No warnings";
		byId("warnings").append(...warnings.map(warning => make("li", "", warning)));
		byId("health").textContent = health;
		for (const banner of document.querySelectorAll(".banner")) {
			/** @type {HTMLElement} */ (banner.querySelector(".close")).onclick = singleClick(() => {
				if (banner.id === "unknown")
					page.address.unknown = [];
				else
					this.closed.add(banner.id);
				this.draw();
			});
		}
		byId("mark-cuts").onclick = () => page.choose({search: "[cut: ", focus: 0, zoom: []});
		this.merging = !mergedShare ? "" :
			`To keep this page small, callers with under ${Number((100 * mergedShare).toPrecision(1))}% of the profile are merged ` +
			"into [merged]. Every sample counts; a figure that may miss merged callers is marked ≥. A larger --page-limit keeps them.";
	}

	/** By weight, and of the chosen event, threads and range, as the graph is. */
	describeCuts() {
		const {selected, scale, profile} = this.page, whole = scale.widthOf(scale.whole);
		const causes = this.cutMarks.map(fn => ({fn, width: scale.widthOf(selected.totalByFunction.at(fn))}))
			.filter(cause => cause.width).sort((a, b) => b.width - a.width);
		const cut = scale.widthOf(profile.firstCuts.reduce((sum, node) => sum.add(selected.total, node), new Amount()));
		if (!cut || 100 * cut < NOTABLE_SHARE * whole)
			return "";
		const {name, detail} = profile.functions[causes[0].fn];
		const part = causes.length > 1 ? `, and ${scale.percent(causes[0].width, whole)} is` : ",";
		return `${scale.percent(cut, whole)} of the graph is in cut stacks${part} under ${name}: ${detail}`;
	}

	/** @param {string} id @param {string} text "" hides it */
	drawBanner(id, text) {
		byId(id).hidden = !text || this.closed.has(id);
		/** @type {Element} */ (byId(id).firstElementChild).textContent = text;
	}

	draw() {
		const unknown = this.page.address.unknown.map(name => `“${clipped(name, 100)}”`);
		this.drawBanner("unknown", unknown.length ? `The address asks for ${unknown.join(", ")}, which this profile does not have.` : "");
		this.drawBanner("cuts", this.describeCuts());
		this.drawBanner("alert", this.warning);
		this.drawBanner("merged", this.merging);
	}
}
