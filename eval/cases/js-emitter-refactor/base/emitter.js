'use strict';

class Emitter {
  #listeners = Object.create(null);

  on(name, listener) {
    this.#listeners[name] = (this.#listeners[name] || []).concat(listener);
  }

  emit(name, value) {
    for (const listener of this.#listeners[name] || []) listener(value);
  }
}

// Names are strings.
module.exports = { Emitter };
