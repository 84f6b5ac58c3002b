/** One entry of an archive. What is left unread of it is skipped when the next is asked for. */
export interface Member {
  name: string;
  /** A folder or a link has none. A link is never followed: what it points to is read under its own name. */
  content?: () => AsyncGenerator<Uint8Array>;
}

export type Container = 'tar' | 'zip';

const TAR_MAGIC_AT = 257;

export function containerOf(head: Buffer): Container | undefined {
  if (['PK\x03\x04', 'PK\x05\x06'].includes(head.toString('latin1', 0, 4))) return 'zip';
  // POSIX and GNU. Each has a NUL, so no text is taken for one.
  const magic = head.toString('latin1', TAR_MAGIC_AT, TAR_MAGIC_AT + 8);
  return magic.startsWith('ustar\0') || magic === 'ustar  \0' ? 'tar' : undefined;
}
