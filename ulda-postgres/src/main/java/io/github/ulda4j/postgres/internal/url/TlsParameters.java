package io.github.ulda4j.postgres.internal.url;

import static io.github.ulda4j.postgres.internal.socket.TlsSockets.NEWEST;
import static io.github.ulda4j.postgres.internal.socket.TlsSockets.OLDEST;
import static io.github.ulda4j.postgres.internal.socket.TlsSockets.SYSTEM;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.github.ulda4j.postgres.internal.socket.TlsSockets;
import java.io.ByteArrayInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;

/**
 * Gives a URL's TLS parameters the meaning that they have to libpq. Where libpq would drop a check
 * that the URL asks for, as when {@code sslrootcert} names no file, the URL is refused instead.
 */
final class TlsParameters {
  private static final String MODE = "sslmode";
  private static final String AUTHORITIES = "sslrootcert";
  private static final String CERTIFICATE = "sslcert";
  private static final String KEY = "sslkey";
  private static final String FACTORY = "sslfactory";
  private static final String VERIFY_FULL = "verify-full";
  private static final List<String> OPTIONAL_MODES = List.of("allow", "prefer");
  private static final Pattern UNREADABLE_KEY =
      Pattern.compile("BEGIN (RSA|EC|DSA|ENCRYPTED) PRIVATE KEY");

  private final UrlParameters parameters;
  private final LibpqDefaults defaults;
  private final boolean jdbc;

  TlsParameters(UrlParameters parameters, LibpqDefaults defaults, boolean jdbc) {
    this.parameters = parameters;
    this.defaults = defaults;
    this.jdbc = jdbc;
  }

  void translate(Addresses addresses) {
    parameters.choice(OLDEST, "TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3");
    parameters.choice(NEWEST, "TLSv1.2", "TLSv1.3");
    readPrismaParameters();
    String mode = mode();
    if (addresses.socketDirectory() != null || mode.equals("disable")) {
      parameters.put(MODE, "disable"); // PostgreSQL offers no TLS on a Unix socket.
      return;
    }
    boolean optional = OPTIONAL_MODES.contains(mode);
    if (parameters.choice("sslNegotiation", "postgres", "direct").equals("direct") && optional) {
      throw parameters.refusal("sslNegotiation", "may be direct only if sslmode requires TLS");
    }
    if (hasOtherFactory()) {
      parameters.refuseBeside(FACTORY, List.of(OLDEST, NEWEST, "sslcertmode"));
      return;
    }
    findClientCertificate();
    findAuthorities(mode);
    if (trustsSystem()
        || (parameters.has(AUTHORITIES) && optional)
        || parameters.has(OLDEST)
        || parameters.has(NEWEST)) {
      parameters.put(FACTORY, TlsSockets.Factory.class.getName());
    }
  }

  /**
   * Prisma names the server's authority in sslcert. To libpq that parameter is useless without a
   * key, so without one it is read in Prisma's way.
   */
  private void readPrismaParameters() {
    String accept = parameters.takeChoice("sslaccept", "strict", "accept_invalid_certs");
    boolean hasKey =
        parameters.has(KEY)
            || defaults.file("postgresql.key") != null
            || defaults.file("postgresql.pk8") != null;
    if (!jdbc && !hasKey && parameters.has(CERTIFICATE)) {
      String authority = parameters.take(CERTIFICATE);
      parameters.putIfAbsent(AUTHORITIES, accept.startsWith("accept") ? null : authority);
    }
    parameters.putIfAbsent(KEY, parameters.take("sslidentity"));
    if (accept.equals("strict") && !"disable".equals(parameters.get(MODE))) {
      parameters.put(MODE, VERIFY_FULL);
      parameters.putIfAbsent(AUTHORITIES, SYSTEM);
    }
  }

  /** Settles sslmode, which ssl and requiressl are older ways to set. */
  private String mode() {
    String implied = impliedMode();
    if (!implied.isEmpty() && parameters.isFromVariable(MODE)) {
      parameters.put(MODE, implied);
    }
    String mode =
        parameters.choice(MODE, "disable", "allow", "prefer", "require", "verify-ca", VERIFY_FULL);
    if (mode.isEmpty()) {
      mode = trustsSystem() ? VERIFY_FULL : implied;
      parameters.putUnlessEmpty(MODE, mode);
    }
    if (trustsSystem() && !mode.equals(VERIFY_FULL)) {
      throw parameters.refusal(MODE, "must be verify-full with sslrootcert=system");
    }
    return mode.isEmpty() ? "prefer" : mode;
  }

  private String impliedMode() {
    boolean fromUrl = !parameters.isFromVariable("requiressl") || !parameters.has(MODE);
    boolean required = parameters.takeChoice("requiressl", "0", "1").equals("1") && fromUrl;
    if (parameters.mentions("ssl")) {
      parameters.putIfAbsent("ssl", "true");
    }
    return switch (parameters.takeChoice("ssl", "true", "false", "require", "1", "0")) {
      // The driver reads ssl=true as verify-full. So do we, if there is a certificate to verify
      // with.
      case "true" -> jdbc || canVerify() ? VERIFY_FULL : "require";
      case "require", "1" -> "require";
      default -> required ? "require" : "";
    };
  }

  private boolean canVerify() {
    return parameters.has(AUTHORITIES) || hasOtherFactory() || defaults.file("root.crt") != null;
  }

  private void findAuthorities(String mode) {
    parameters.putIfAbsent(AUTHORITIES, parameters.take(AUTHORITIES)); // This drops an empty value.
    if (!OPTIONAL_MODES.contains(mode)) {
      parameters.putIfAbsent(AUTHORITIES, defaults.file("root.crt"));
    }
    if (trustsSystem()) {
      if (parameters.has(KEY)) {
        throw parameters.refusal(KEY, "is not supported with sslrootcert=system; name the file");
      }
    } else if (parameters.has(AUTHORITIES)) {
      keyAlgorithm(AUTHORITIES);
      if (defaults.file("root.crl") != null) {
        throw parameters.refusal("sslcrl", "is not supported, and there is a root.crl");
      }
      if (mode.equals("require")) {
        parameters.put(MODE, "verify-ca");
      }
    } else if (!jdbc && mode.startsWith("verify")) {
      throw parameters.refusal(MODE, "needs sslrootcert, which is a file or the word system");
    }
  }

  private void findClientCertificate() {
    if (parameters.takeChoice("sslcertmode", "allow", "disable").equals("disable")) {
      parameters.put(CERTIFICATE, "");
      parameters.put(KEY, "");
      return;
    }
    if (!trustsSystem()) {
      parameters.putIfAbsent(CERTIFICATE, defaults.file("postgresql.crt"));
    }
    if (parameters.has(CERTIFICATE)) {
      parameters.putIfAbsent(KEY, defaults.file("postgresql.key"));
      // The driver takes every key in a PEM file for RSA unless it is told.
      parameters.putIfAbsent("pemKeyAlgorithm", keyAlgorithm(CERTIFICATE));
    }
    if (parameters.has(KEY) && UNREADABLE_KEY.matcher(new String(read(KEY), ISO_8859_1)).find()) {
      throw parameters.refusal(
          KEY, "must be in PKCS #8 or #12; convert it with openssl pkcs8 -topk8 -nocrypt");
    }
  }

  /** Checks that a parameter names a file of certificates, and returns the first one's kind. */
  private String keyAlgorithm(String name) {
    try {
      return CertificateFactory.getInstance("X.509")
          .generateCertificates(new ByteArrayInputStream(read(name)))
          .stream()
          .findFirst()
          .orElseThrow(CertificateException::new)
          .getPublicKey()
          .getAlgorithm();
    } catch (CertificateException e) {
      throw parameters.refusal(name, "names a file that holds no certificate");
    }
  }

  private byte[] read(String name) {
    try (InputStream file = new FileInputStream(Objects.toString(parameters.get(name)))) {
      return file.readNBytes(4 << 20);
    } catch (IOException e) {
      throw parameters.refusal(name, "names a file that cannot be read");
    }
  }

  private boolean trustsSystem() {
    return SYSTEM.equals(parameters.get(AUTHORITIES));
  }

  /** Another factory decides by itself whom it trusts. */
  private boolean hasOtherFactory() {
    String factory = parameters.get(FACTORY);
    return factory != null
        && !factory.endsWith(".LibPQFactory")
        && !factory.equals(TlsSockets.Factory.class.getName());
  }
}
