// The tab's one stream, and what it has brought.
import { post, unreachable } from './api.js';

// timeline is that of the watched Session: { entries, places, loaded, failed }.
export const live = { overview: null, lost: null, timeline: null };

const listeners = new EventTarget();
const tell = (name, detail) => listeners.dispatchEvent(new CustomEvent(name, { detail }));

// on listens for 'change', or for 'timeline', which brings the places of the entries that changed.
export const on = (name, signal, handler) => listeners.addEventListener(name, event => handler(event.detail), { signal });

// withOverview draws with the Overview now, if there is one, and with each later one.
export function withOverview(signal, draw) {
  on('change', signal, () => live.overview && draw(live.overview));
  if (live.overview) draw(live.overview);
}

function revise(timeline, revision) {
  const touched = revision.entries.map(entry => {
    if (!timeline.places.has(entry.key)) timeline.places.set(entry.key, timeline.entries.length);
    const place = timeline.places.get(entry.key);
    timeline.entries[place] = entry;
    return place;
  });
  if (!revision.loaded && !revision.failed) return;
  const isFirst = live.timeline !== timeline;
  live.timeline = Object.assign(timeline, { failed: revision.failed });
  tell('timeline', isFirst ? [...timeline.entries.keys()] : touched);
}

function receive({ change, overview, revision }, timeline) {
  if (revision) return revise(timeline, revision);
  live.lost = change.lost;
  live.overview = overview ?? live.overview;
  tell('change', change);
}

async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = '', chunk; !(chunk = await reader.read()).done;) {
    const parts = chunk.value.split('\n');
    parts[0] = rest + parts[0];
    rest = parts.pop();
    yield* parts;
  }
}

async function follow(session, signal) {
  for (let pause = 250; !signal.aborted; pause = Math.min(2 * pause, 10_000)) {
    let lost = unreachable;
    try {
      const timeline = { entries: [], places: new Map() };
      for await (const line of lines(await post('watch', { session }, signal))) {
        if (signal.aborted) return;
        pause = 250;
        receive(JSON.parse(line), timeline);
      }
    } catch (error) {
      if (error.hint) lost = error;
    }
    if (signal.aborted) return;
    receive({ change: { lost } });
    if (lost.code === 'unauthenticated') return;
    await new Promise(resolve => setTimeout(resolve, pause));
  }
}

let watched, stream, isLookout = false;

// A browser has six connections to a host for all its tabs. So only one hidden tab, the lookout, keeps its stream.
function adjust() {
  if (watched === undefined) return;
  if (document.hidden && !isLookout) stream = void stream?.abort();
  else if (!stream) follow(watched, (stream = new AbortController()).signal);
}

// watch follows the fleet, and the timeline of a Session unless that is ''.
export function watch(session) {
  if (session === watched) return;
  stream?.abort();
  [watched, stream, live.timeline] = [session, undefined, null];
  adjust();
}

export const lookout = () => isLookout;

document.addEventListener('visibilitychange', adjust);
navigator.locks.request('lookout', () => new Promise(() => {
  isLookout = true;
  adjust();
}));
