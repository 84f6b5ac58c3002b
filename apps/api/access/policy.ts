import { SetMetadata } from '@nestjs/common';

/**
 * A `reader` is anyone who is signed in; what it sees is limited by its grants. The `store` roles are those that the
 * server's own flags give, and never a cluster's RBAC. `webhook` is the holder of the audit token, who can read nothing.
 */
export type Audience = 'reader' | 'auditor' | 'admin' | 'storeAuditor' | 'storeAdmin' | 'webhook';

export interface Policy {
  name: string;
  audience: Audience;
}

export const POLICY = Symbol('Policy');

/** Says who may use a route. The guard refuses one that has neither this nor `Open`. */
export const For = (policy: Policy): MethodDecorator => SetMetadata(POLICY, policy);

export const Open = (): ClassDecorator => SetMetadata(POLICY, 'open');
