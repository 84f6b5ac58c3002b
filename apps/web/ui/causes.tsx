import type { ReactNode } from 'react';
import type { Overview } from '../../../libs/client/api.js';
import { podsByCause } from '../logic/blockers.js';
import { formatCount } from '../logic/format.js';
import { CAUSES } from '../logic/palette.js';
import type { Params } from '../state/scope.js';
import { Keyed } from './layout.js';
import { Go } from './links.js';

/** It leads to the Pods with that main cause. What is no kind of cause is shown as it is. */
export function CauseLink({ kind, params }: { kind: string; params?: Params }): ReactNode {
  const look = new Map(Object.entries(CAUSES)).get(kind);
  if (!look) return kind;
  return (
    <Keyed look={look}>
      <Go to={['pods']} params={{ ...params, cause: kind }}>
        {look.label}
      </Go>
    </Keyed>
  );
}

/** How many Pods had each main cause. */
export function CauseCounts({ causes, params }: { causes: Overview['causes']; params: Params }): ReactNode {
  if (causes.length === 0) return null;
  return (
    <ul className="legend" aria-label="Pods by root cause">
      <li className="muted">Pods by root cause:</li>
      {podsByCause(causes).map(({ kind, pods }) => (
        <li key={kind}>
          <CauseLink kind={kind} params={params} />
          <strong>{formatCount(pods)}</strong>
        </li>
      ))}
    </ul>
  );
}
