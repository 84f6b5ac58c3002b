import type { ReactNode } from 'react';
import type { Holder } from '../../../libs/client/api.js';
import { formatAmount, plural } from '../logic/format.js';
import type { Room } from '../logic/room.js';
import { Keyed } from '../ui/layout.js';
import { HolderLink } from '../ui/links.js';

interface RoomProps {
  room: Room;
  colourOf: (holder: Holder | undefined) => string;
  /** The record may lack some of the node's Pods. */
  lacksPods: boolean;
}

/** Who held one resource of a node, with the Pod's request laid after them. The text beside the bar says all that it shows. */
export function RoomBar({ room, colourOf, lacksPods }: RoomProps): ReactNode {
  const { resource, allocatable, free, shares, nodePercent, heldPercent, fitsPercent, shortPercent } = room;
  const amount = (value: number): string => formatAmount(resource, value);
  if (allocatable === 0 && shares.length === 0) return <span className="muted">No {resource}</span>;
  const width = (percent: number) => ({ width: `${percent}%` });
  return (
    <div className="room">
      <div className="bar" aria-hidden>
        <span className="capacity" style={width(nodePercent)} />
        <span className="shares" style={width(heldPercent)}>
          {shares.map(({ holder, percent }, index) => (
            <span key={index} style={{ flexGrow: percent * 100, background: colourOf(holder) }} />
          ))}
        </span>
        {fitsPercent > 0 && <span className="request" style={width(fitsPercent)} />}
        {shortPercent > 0 && <span className="request hatched bad" style={width(shortPercent)} />}
      </div>
      <ul className="legend">
        <li>
          <span>
            <strong>{amount(Math.abs(free))}</strong> {free < 0 ? 'over its' : 'free of'} {amount(allocatable)}{' '}
            {resource}
            {lacksPods && ', by the Pods on record'}
          </span>
        </li>
        {shares.map(({ holder, count, amount: value }, index) => (
          <li key={index}>
            <Keyed look={{ label: '', colour: colourOf(holder) }}>
              <span>
                {holder ? <HolderLink holder={holder} /> : plural(count, 'other Pod')} held {amount(value)}
              </span>
            </Keyed>
          </li>
        ))}
      </ul>
    </div>
  );
}

export function RoomKey(): ReactNode {
  return (
    <ul className="legend muted">
      <li>
        <span className="swatch capacity" /> Free
      </li>
      <li>
        <span className="swatch request" /> This Pod's request
      </li>
      <li>
        <span className="swatch request hatched bad" /> The part that does not fit
      </li>
    </ul>
  );
}
