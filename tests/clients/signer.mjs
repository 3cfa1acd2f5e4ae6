// An issuer's keys alone, for tokens that no real issuer would sign.
import { Buffer } from "node:buffer";
import { constants, createHmac, generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";

const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
const pairs = {
  rsa: generateKeyPairSync("rsa", { modulusLength: 2048 }),
  weak: generateKeyPairSync("rsa", { modulusLength: 1024 }),
  p256: generateKeyPairSync("ec", { namedCurve: "P-256" }),
  p521: generateKeyPairSync("ec", { namedCurve: "P-521" }),
  ed: generateKeyPairSync("ed25519"),
};

function signature(alg, kid, data) {
  const { privateKey: key, publicKey } = pairs[kid] ?? pairs.rsa;
  if (alg === "none") return Buffer.alloc(0);
  if (alg === "HS256") return createHmac("sha256", publicKey.export({ type: "spki", format: "pem" })).update(data).digest();
  if (alg === "EdDSA") return sign(null, data, key);
  const padding = alg.startsWith("PS") ? constants.RSA_PKCS1_PSS_PADDING : undefined;
  return sign(`sha${alg.slice(2)}`, data, { key, padding, dsaEncoding: "ieee-p1363" });
}

export async function startSigner(t, tls) {
  const keys = Object.entries(pairs).map(([kid, pair]) => ({ ...pair.publicKey.export({ format: "jwk" }), kid }));
  const serve = (_, response) => {
    signer.fetches++;
    response.end(JSON.stringify({ keys: [null, { kty: "oct", k: "c2VjcmV0" }, ...keys] }));
  };
  const listener = (tls ? createSecureServer(tls, serve) : createServer(serve)).listen(0, "127.0.0.1");
  await once(listener, "listening");
  t.after(() => listener.close().closeAllConnections());
  const url = `${tls ? "https" : "http"}://127.0.0.1:${listener.address().port}`;
  const resource = "https://sql.example/mcp";
  const signer = {
    url,
    fetches: 0,
    section: `\nhttp: {resource: "${resource}", issuer: "${url}", jwks_url: "${url}/keys"}\n`,
    token(claims = {}, header = {}) {
      const head = { alg: "RS256", kid: "rsa", typ: "at+jwt", ...header };
      const usual = { iss: url, aud: resource, sub: "ana", exp: Date.now() / 1000 + 600, scope: "sql:read", tenant_id: "1" };
      const data = `${encode(head)}.${encode({ ...usual, ...claims })}`;
      return `${data}.${signature(head.alg, head.kid, Buffer.from(data)).toString("base64url")}`;
    },
  };
  return signer;
}
