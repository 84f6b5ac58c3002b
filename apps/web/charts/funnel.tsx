import type { ReactNode } from 'react';
import type { FunnelStep } from '../../../libs/client/api.js';
import { formatCount } from '../logic/format.js';
import { funnelRows } from '../logic/funnel.js';

export function FunnelChart({ steps }: { steps: readonly FunnelStep[] }): ReactNode {
  return (
    <ol className="funnel" aria-label="Nodes left after each step">
      {funnelRows(steps).map(({ nodes, text, dropped, leftPercent, droppedPercent, isCause }, index) => (
        <li key={index} className={isCause ? 'bad' : 'note'}>
          <strong className="number">{formatCount(nodes)}</strong>
          <span>{index === 0 ? `node${nodes === 1 ? '' : 's'} ${text}` : text}</span>
          <span className="muted number">{dropped > 0 && `${formatCount(dropped)} ruled out`}</span>
          <span className="meter" aria-hidden>
            {nodes > 0 && <span style={{ width: `${leftPercent}%` }} />}
            {dropped > 0 && <span className="hatched" style={{ width: `${droppedPercent}%` }} />}
          </span>
        </li>
      ))}
    </ol>
  );
}
