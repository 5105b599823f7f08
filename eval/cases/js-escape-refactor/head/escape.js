'use strict';

const ENTITIES = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };
const SPECIAL = /[&<>"']/g;

exports.escapeHtml = (text) => text.replace(SPECIAL, (character) => ENTITIES[character]);
