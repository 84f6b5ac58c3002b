import type { ReactNode } from 'react';
import type { EntryFields } from '../../../libs/client/api.js';
import { ruledOut } from '../logic/blockers.js';
import { formatCount } from '../logic/format.js';
import { REASONS } from '../logic/palette.js';
import { Meter } from './bars.js';

export function RuledOutChart({ failure }: { failure: EntryFields }): ReactNode {
  const rows = ruledOut(failure);
  if (rows.length === 0) return null;
  return (
    <ul className="ruled-out" aria-label="Nodes ruled out, by reason">
      {rows.map(({ category, text, nodes, share, isBlocker }, index) => (
        <li key={index} className={isBlocker ? 'blocker' : undefined}>
          <div>
            <strong>{REASONS[category].label}</strong> {isBlocker && <span className="badge waiting">Blocker</span>}
            <p className="muted">{text}</p>
          </div>
          {share !== null && (
            <>
              <Meter share={share} colour={REASONS[category].colour} />
              <span className="number">
                <strong>{formatCount(nodes)}</strong>
                {failure.totalNodes ? ` of ${formatCount(failure.totalNodes)}` : ''} nodes
              </span>
            </>
          )}
        </li>
      ))}
    </ul>
  );
}
