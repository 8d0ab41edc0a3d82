// Steps through things that pages have several of, such as hits or doubts.

import { reveal, showView, views } from "./viewer.js";

/** @import { Kind, PageView } from "./page-view.js" */

export class Steps {
  /** The place among all of them, or -1. */
  current = -1;
  /** @type {PageView | undefined} */
  view;
  /** The place among those of the view. */
  index = -1;
  #kind;
  #count;

  /**
   * @param {Kind} kind
   * @param {(view: PageView) => number} count
   */
  constructor(kind, count) {
    this.#kind = kind;
    this.#count = count;
  }

  /** @returns {number} */
  get total() {
    return this.before(views.length);
  }

  /**
   * @param {number} position of a view
   * @returns {number} how many come before it
   */
  before(position) {
    return views.slice(0, position).reduce((sum, view) => sum + this.#count(view), 0);
  }

  reset() {
    this.view?.choose(this.#kind, -1);
    [this.current, this.view] = [-1, undefined];
  }

  /**
   * @param {number} place is counted round at either end
   * @param {() => void} describe may change the toolbar's height, so it goes before the scrolling
   */
  go(place, describe) {
    const { total } = this;
    if (!total) return describe();
    this.reset();
    this.index = this.current = (place + total) % total;
    for (const view of views) {
      this.view = view;
      if (this.index < this.#count(view)) break;
      this.index -= this.#count(view);
    }
    showView("pages");
    const part = this.view?.choose(this.#kind, this.index) ?? null;
    describe();
    reveal(part);
  }
}
