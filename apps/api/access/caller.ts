import type { Identity } from '../../../libs/client/responses.js';
import type { Access } from '../../../libs/domain/responses.js';
import type { RoleGroups } from '../options.js';

export interface Caller extends Identity {
  access: Access;
}

export interface Authenticator {
  /** Rejects with a 401 for a token that is not good, and with UNAVAILABLE if that cannot be known. */
  identify(token: string): Promise<Caller>;
}

export const AUTHENTICATOR = Symbol('Authenticator');

/** One admitted request. */
export interface Visit {
  caller: Caller;
  address: string;
  /** Aborts if the caller goes before it has its answer. A WebSocket has none. */
  hungUp?: AbortSignal;
  /** Checks the credentials again. A stream must, as it can outlive a token or a grant. */
  renew(): Promise<Caller>;
}

export function auditor(user: string | null, admin: boolean): Caller {
  return { user, auditor: true, admin, access: 'all' };
}

export function tenant(user: string | null, access: Exclude<Access, 'all'>): Caller {
  return { user, auditor: false, admin: false, access };
}

export function roleByGroup(user: string, groups: readonly string[], roles: RoleGroups): Caller | undefined {
  const isIn = (named: readonly string[] = []): boolean => named.some((group) => groups.includes(group));
  const admin = isIn(roles.adminGroups);
  return admin || isIn(roles.auditorGroups) ? auditor(user, admin) : undefined;
}
