// Runs in a VM, for measure.sh, before the program in each of Node's processes and threads.
//
// V8 counts blocks, and knows where each statement is. Jest, Vitest, tsx and tsc all leave source
// maps, which lead from there to a changed file, so no tool needs a plugin for coverage. It holds on
// to the functions that it needs, as tests may replace them.
'use strict';
const { appendFileSync, existsSync, readdirSync, readFileSync, realpathSync, unlinkSync } = require('fs');
const { basename, dirname, resolve } = require('path');
const { fileURLToPath } = require('url');
const { SourceMap } = require('module');
const { isMainThread, parentPort, threadId } = require('worker_threads');

const { parse } = JSON;
const PACKAGE_MANAGER = /^(npm|npx|pnpm|yarn|corepack)\b[^/]*$/;
const paths = readFileSync(`${__dirname}/paths`, 'utf8').split('\n').filter(Boolean);
const stemOf = (path) => basename(path).split('.')[0];
const stems = new Set(paths.map(stemOf));
const lost = `${__dirname}/lost-${process.pid}-${threadId}`;
const pathOf = (url) => (url.startsWith('file:') ? fileURLToPath(url) : url.split('?')[0]);

function realPath(path) {
  return existsSync(path) ? realpathSync(path) : path;
}

function lineStarts(text) {
  const starts = [0];
  for (const end of text.matchAll(/\r\n|[\n\r\u2028\u2029]/g)) starts.push(end.index + end[0].length);
  return starts;
}

// A function from a place in the script to [path, line], or null if no changed file is in it.
function locator(path, source) {
  const link = [...source.matchAll(/^\/\/[#@] sourceMappingURL=(\S+)/gm)].pop()?.[1];
  const isInline = link?.startsWith('data:');
  const mapPath = link && !isInline ? resolve(dirname(path), link) : path;
  if (link && existsSync(mapPath)) {
    const json = isInline ? Buffer.from(link.split(',')[1], 'base64') : readFileSync(mapPath);
    const payload = parse(json);
    const original = (name) => realPath(resolve(dirname(mapPath), payload.sourceRoot || '', pathOf(name)));
    const sources = new Map((payload.sources || []).map((name) => [name, original(name || '')]));
    const map = [...sources.values()].some((each) => paths.includes(each)) && new SourceMap(payload);
    // Jest and Vitest put a function's head before the first line, which the map knows nothing of.
    const head = /^(?:\(\{"Object\.<anonymous>":function\(.*?\)\{|'use strict';async \(.*?\)=>\{\{)/;
    const shift = head.exec(source)?.[0].length ?? 0;
    if (map) {
      return (line, column) => {
        const entry = map.findEntry(line, line ? column : column - shift);
        return entry.generatedLine === line ? [sources.get(entry.originalSource), entry.originalLine] : [];
      };
    }
  }
  if (!paths.includes(path)) return null;
  // Node blanks out TypeScript's types, and leaves all else in its place.
  const text = readFileSync(path, 'utf8').replace(/^\ufeff/, '');
  const isSame = source.includes(text.replace(/^#!.*/, '')) || source.startsWith('\n\n//# sourceURL', text.length);
  if (isSame) return (line) => [path, line];
  throw new Error('rewritten without a source map');
}

function hitsOf(ask, { scriptId, url, functions }) {
  const source = ask('Debugger.getScriptSource', { scriptId }).scriptSource;
  const locate = locator(realPath(pathOf(url)), source);
  if (!locate) return '';
  const counts = new Int8Array(source.length + 1).fill(-1);
  const ranges = functions.flatMap((each) => each.ranges);
  ranges.sort((a, b) => b.endOffset - b.startOffset - (a.endOffset - a.startOffset));
  for (const range of ranges) counts.fill(range.count ? 1 : 0, range.startOffset, range.endOffset);
  const starts = lineStarts(source);
  let hits = '';
  // Each answer has at most 1,000 places.
  for (let start = { scriptId, lineNumber: 0, columnNumber: 0 }; start; ) {
    const places = ask('Debugger.getPossibleBreakpoints', { start }).locations;
    for (const { lineNumber, columnNumber, type } of places) {
      const [path, line] = locate(lineNumber, columnNumber);
      const count = counts[starts[lineNumber] + columnNumber];
      if (type !== 'return' && count >= 0 && paths.includes(path)) hits += `${path}\t${line + 1}\t${count}\n`;
    }
    const last = places[places.length - 1];
    start = places.length >= 1000 && { ...start, lineNumber: last.lineNumber, columnNumber: last.columnNumber + 1 };
  }
  return hits;
}

function mayHoldChange({ url }) {
  const path = /^(file:\/\/)?\/(?!.*\/node_modules\/)/.test(url) && pathOf(url);
  return path && !path.startsWith(__dirname) && (stems.has(stemOf(path)) || existsSync(`${path}.map`));
}

function measure() {
  const { Session } = require('inspector');
  const { post } = Session.prototype;
  const session = new Session();
  session.connect();
  const ask = (method, parameters) => {
    let answer;
    post.call(session, method, parameters, (error, result) => (answer = result));
    return answer;
  };
  const record = (take) => {
    try {
      appendFileSync(lost, '');
      const scripts = take().result.filter(mayHoldChange);
      if (scripts.length) ask('Debugger.enable');
      for (const script of scripts) appendFileSync(`${__dirname}/hits`, hitsOf(ask, script));
      ask('Debugger.disable');
      unlinkSync(lost);
    } catch {
      // The file `lost` stays.
    }
  };
  // Taking the counts resets them for everyone, so those of the project's own tool are read along.
  const folder = process.env.NODE_V8_COVERAGE;
  let take = () => ask('Profiler.takePreciseCoverage');
  if (folder) {
    take = () => {
      require('v8').takeCoverage();
      const own = readdirSync(folder).filter((name) => name.match(`^coverage-${process.pid}-\\d+-${threadId}\\.`));
      return { result: own.flatMap((name) => parse(readFileSync(`${folder}/${name}`)).result) };
    };
  } else {
    ask('Profiler.enable');
    ask('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
  }
  Session.prototype.post = function (method, ...rest) {
    const done = method === 'Profiler.takePreciseCoverage' && rest.pop();
    if (!done) return post.call(this, method, ...rest);
    take = null;
    let answer;
    post.call(this, method, ...rest, (...all) => (answer = all));
    record(() => answer[1]);
    return done(...answer);
  };
  const handOver = () => take && record(take);
  // Compilers such as esbuild keep a thread that never ends, and runs none of the project's code.
  if (isMainThread || process.env.VITEST || /^\/(?!.*\/node_modules\/)/.test(process.argv[1])) appendFileSync(lost, '');
  let hasAnswered = false;
  // After the program's own listeners, and also if it has removed all of them.
  const { emit } = process;
  process.emit = function (event, ...rest) {
    try {
      return emit.call(this, event, ...rest);
    } finally {
      if (event === 'exit' && !hasAnswered) handOver();
    }
  };
  // Jest and Vitest kill a worker soon after it has answered.
  const [channel, name] = isMainThread ? [process, 'send'] : [require('worker_threads').MessagePort.prototype, 'postMessage'];
  const send = channel[name];
  if (!send || !(process.env.VITEST || process.env.JEST_WORKER_ID)) return;
  channel[name] = function (message, ...rest) {
    if (message?.[1]?.testFilePath || message?.taskId !== undefined || message?.type === 'testfileFinished') {
      hasAnswered = true;
      handOver();
    }
    return send.call(this, message, ...rest);
  };
}

try {
  // Node's thread for module hooks has no parent port, and runs no tests.
  if (isMainThread ? !PACKAGE_MANAGER.test(basename(process.argv[1] || '')) : parentPort) measure();
} catch {
  // Such as under Node's permission model, or with a mocked file system. The program runs anyway.
}
