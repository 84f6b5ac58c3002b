import { UnauthorizedException } from '@nestjs/common';
import { MAX_TOKEN_LENGTH } from '../limits.js';

export function tokenOf(authorization: string | undefined): string {
  const token = /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
  if (!token || token.length > MAX_TOKEN_LENGTH)
    throw new UnauthorizedException('Sign in: send a token in the header "Authorization: Bearer TOKEN".');
  return token;
}

/** Over plain HTTP an API server sends no bearer token. It does send the password of the webhook's URL. */
export function webhookTokenOf(authorization: string | undefined): string {
  const basic = /^Basic +(\S+)$/i.exec(authorization ?? '')?.[1];
  if (!basic) return tokenOf(authorization);
  const credentials = Buffer.from(basic, 'base64').toString();
  return credentials.slice(credentials.indexOf(':') + 1);
}
