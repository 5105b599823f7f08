'use strict';

// retries: 0 sends a request only once, as a payment needs.
function withDefaults(options) {
  return {
    retries: options.retries || 3,
    // Milliseconds for the whole request.
    timeout: options.timeout === undefined ? 5000 : options.timeout,
    // Sent with every request.
    headers: { ...options.headers },
    agent: options.agent,
  };
}

module.exports = { withDefaults };
