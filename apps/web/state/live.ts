import type { Query } from '@tanstack/react-query';
import { useEffect, useState, useSyncExternalStore } from 'react';
import { FEED_TYPES } from '../../../libs/domain/feed.js';
import { client, queries } from './client.js';

/** The rest between the end of one refresh and the next, however busy the feed is. */
const THROTTLE_MS = 3000;
/** Waits grow as time passes, which puts nothing on the feed. */
const QUIET_REFRESH_MS = 30_000;

/** These replay the scheduler or read every Pod of a range, which is too much to ask of a server every few seconds. */
const RESTS_MS = new Map<unknown, number>([
  ['incidents', 15_000],
  ['usageStats', 15_000],
  ['check', 60_000],
]);

const isDue = ({ queryKey, state }: Query): boolean =>
  !RESTS_MS.has(queryKey[0]) || Date.now() - state.dataUpdatedAt > RESTS_MS.get(queryKey[0])!;

export type LiveState = 'Connecting' | 'Live' | 'Reconnecting' | 'Paused';

function onVisibility(listener: () => void): () => void {
  document.addEventListener('visibilitychange', listener);
  return () => document.removeEventListener('visibilitychange', listener);
}

function keepFresh(cluster: string | undefined, signal: AbortSignal, report: (state: LiveState) => void): void {
  let dueAt = Date.now() + QUIET_REFRESH_MS;
  const refresh = async (): Promise<void> => {
    if (signal.aborted) return;
    if (Date.now() >= dueAt) {
      dueAt = Date.now() + QUIET_REFRESH_MS;
      await queries.invalidateQueries({ predicate: isDue }, { cancelRefetch: false });
    }
    setTimeout(() => void refresh(), THROTTLE_MS);
  };
  const listen = async (): Promise<void> => {
    if (signal.aborted) return;
    const onOpen = (): void => {
      dueAt = 0;
      report('Live');
    };
    const onRetry = (): void => report('Reconnecting');
    try {
      const feed = client.follow({ cluster, cursor: 'latest', types: [...FEED_TYPES] }, { signal, onOpen, onRetry });
      while (!(await feed.next()).done) dueAt = 0;
    } catch {
      // It was refused. The refresh shows why, or asks for a new token.
      dueAt = 0;
      onRetry();
      setTimeout(() => void listen(), QUIET_REFRESH_MS);
    }
  };
  setTimeout(() => void refresh(), THROTTLE_MS);
  void listen();
}

/** Refreshes whatever is on screen when the feed has news. */
export function useLive(cluster: string | undefined, paused: boolean): LiveState {
  const [state, setState] = useState<LiveState>('Connecting');
  // A browser allows a server six connections, which six tabs in the background would use up.
  const hidden = useSyncExternalStore(onVisibility, () => document.hidden);
  useEffect(() => {
    if (paused || hidden) return;
    const stop = new AbortController();
    setState('Connecting');
    keepFresh(cluster, stop.signal, setState);
    return () => stop.abort();
  }, [cluster, paused, hidden]);
  return paused ? 'Paused' : state;
}
