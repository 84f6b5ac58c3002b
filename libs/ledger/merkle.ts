import { hash } from 'node:crypto';

// RFC 6962. Sizes are plain numbers, exact up to 2^53, so nothing here uses the 32-bit operators.

export const HASH_BYTES = 32;

const pair = Buffer.alloc(1 + 2 * HASH_BYTES, 1);

export function leafHash(entry: string | Uint8Array): Buffer {
  return hash('sha256', typeof entry === 'string' ? `\0${entry}` : Buffer.concat([Buffer.of(0), entry]), 'buffer');
}

export function nodeHash(left: Uint8Array, right: Uint8Array): Buffer {
  pair.set(left, 1);
  pair.set(right, 1 + HASH_BYTES);
  return hash('sha256', pair, 'buffer');
}

export function splitHashes(bytes: Uint8Array): Buffer[] {
  const whole = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const count = Math.floor(whole.length / HASH_BYTES);
  return Array.from({ length: count }, (_, i) => whole.subarray(i * HASH_BYTES, (i + 1) * HASH_BYTES));
}

/** The root over complete subtrees that lie side by side, largest first. */
export function joinSubtrees(roots: readonly Buffer[]): Buffer {
  return roots.length ? roots.reduceRight((right, left) => nodeHash(left, right)) : hash('sha256', '', 'buffer');
}

export type OnNode = (level: number, position: number, node: Buffer) => void;

/** All that is needed to grow a tree: the roots of its complete subtrees, largest first. */
export class Frontier {
  constructor(
    public size = 0,
    readonly hashes: Buffer[] = [],
  ) {}

  /**
   * Adds a leaf or, with a `height` that fits the size, the root of a whole subtree. `onNode` hears of each node that it
   * completes, itself included.
   */
  append(root: Buffer, onNode?: OnNode, height = 0): void {
    let node = root;
    for (let level = height, position = this.size / 2 ** height; ; level++, position = (position - 1) / 2) {
      onNode?.(level, position, node);
      const left = position % 2 === 1 ? this.hashes.pop() : undefined;
      if (!left) break;
      node = nodeHash(left, node);
    }
    this.hashes.push(node);
    this.size += 2 ** height;
  }

  /** Goes back to the last multiple of `2 ** height`, so that a subtree's root can take the place of its first leaves. */
  cutBack(height: number): void {
    for (let level = 0; level < height; level++) {
      if (this.size % 2 ** (level + 1) === 0) continue;
      this.hashes.pop();
      this.size -= 2 ** level;
    }
  }

  root(): Buffer {
    return joinSubtrees(this.hashes);
  }
}
