package io.github.ulda4j.jetty.internal.token;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSVerifier;
import com.nimbusds.jose.crypto.MACVerifier;
import java.io.File;
import java.util.List;
import java.util.regex.Pattern;

/** HS256 secrets. A text that others know or can guess is refused, since they could sign too. */
public final class SecretKeys implements Keys {
  private static final int MIN_BYTES = 32;

  private static final Pattern PUBLIC_KEY =
      Pattern.compile(
          """
          (?sx) -----BEGIN\\s.* | ssh-(rsa|ed25519)\\s.* | \\{.*"kty".* | (?i:https?)://.*
          | (MI..IjANBgkqhkiG9w0B|MFkwEwYHKoZIzj0C|MCowBQYDK2Vw).*  # PEM without its first line
          """);

  /** Each form is narrow enough that a generated secret does not have it by chance. */
  private static final Pattern REFERENCE =
      Pattern.compile(
          """
          (?sx) [@<]?(/[a-z]{3,}|\\.{1,2}|~)/[\\w./-]+ | @?[A-Za-z]:\\\\[\\w.\\\\\\ -]+  # a path
          | @[\\w-]*[./][\\w./-]+ | [\\w./-]+\\.(txt|key|secret|pem|env)              # a file
          | [a-z][a-z\\d+-]+://.* | projects/[^/]+/secrets/.* | @Microsoft\\.KeyVault.* # a store
          | (?i:file|classpath|env|vault|arn|ssm|secret(ref)?|encrypted):.*
          | ENC[(\\[].* | \\{cipher}.*                                               # ciphertext
          | \\$[A-Z_][A-Z\\d_]* | .*\\$\\{[\\w.:-]+}.* | [$\\#]\\{.*}\\#? | \\$\\(.*\\)   # a placeholder
          | \\$?\\{\\{.*}} | `.*` | %\\w+% | <.*> | __[A-Z\\d_]+__
          """);

  private final List<Key> keys;

  /** Throws {@link IllegalArgumentException} with a reason that does not quote the secret. */
  public SecretKeys(List<String> secrets) {
    keys = secrets.stream().map(secret -> new Key(verifier(secret), null)).toList();
  }

  private static JWSVerifier verifier(String secret) {
    String text = secret.strip();
    if (PUBLIC_KEY.matcher(text).matches()) {
      throw new IllegalArgumentException(
          "this is a public key or a URL, not an HS256 secret; public keys need a JWKS URL");
    }
    if (REFERENCE.matcher(text).matches() || new File(text).isFile()) {
      throw new IllegalArgumentException(
          "this only refers to a secret, as a path or a placeholder does, so it can be guessed");
    }
    try {
      return new MACVerifier(secret.getBytes(UTF_8));
    } catch (JOSEException tooShort) {
      throw new IllegalArgumentException(
          "the secret must be at least " + MIN_BYTES + " bytes long");
    }
  }

  @Override
  public List<Key> candidatesFor(JWSHeader header) throws Rejection {
    if (!header.getAlgorithm().equals(JWSAlgorithm.HS256)) {
      throw new Rejection("its alg is not HS256, the only one that a secret checks");
    }
    return keys;
  }
}
