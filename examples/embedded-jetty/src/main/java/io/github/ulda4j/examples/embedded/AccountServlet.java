package io.github.ulda4j.examples.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ulda4j.jetty.UldaServer;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.MessageDigest;
import java.security.PublicKey;
import java.security.spec.X509EncodedKeySpec;
import java.util.Base64;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The application's own routes. A real one would check passwords against stored hashes. */
@SuppressWarnings("serial")
final class AccountServlet extends HttpServlet {
  private final Map<String, String> passwords;
  private final UldaServer ulda;

  AccountServlet(Map<String, String> passwords, UldaServer ulda) {
    this.passwords = passwords;
    this.ulda = ulda;
  }

  @Override
  protected void service(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    switch (request.getMethod() + " " + request.getPathInfo()) {
      case "POST /login" -> logIn(request, response);
      case "POST /logout" -> logOut(request);
      case "GET /usage" -> showUsage(request, response);
      default -> response.sendError(HttpServletResponse.SC_NOT_FOUND);
    }
  }

  private void logIn(HttpServletRequest request, HttpServletResponse response) throws IOException {
    String user = parameter(request, "user");
    String password = passwords.get(user);
    byte[] given = parameter(request, "password").getBytes(UTF_8);
    if (password == null || !MessageDigest.isEqual(given, password.getBytes(UTF_8))) {
      response.sendError(HttpServletResponse.SC_FORBIDDEN, "Wrong user or password");
      return;
    }
    PublicKey key;
    try {
      byte[] encoded = Base64.getDecoder().decode(parameter(request, "key"));
      key = KeyFactory.getInstance("Ed25519").generatePublic(new X509EncodedKeySpec(encoded));
    } catch (GeneralSecurityException | IllegalArgumentException malformed) {
      response.sendError(
          HttpServletResponse.SC_BAD_REQUEST,
          "key must be an Ed25519 public key, as X.509 in Base64");
      return;
    }
    logOut(request);
    request.getSession().setAttribute(Login.ATTRIBUTE, new Login(user, key));
  }

  /** The session's connections end with it. */
  private static void logOut(HttpServletRequest request) {
    if (login(request) != null) {
      request.getSession().invalidate();
    }
  }

  private void showUsage(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    Login login = login(request);
    if (login == null) {
      response.sendError(HttpServletResponse.SC_FORBIDDEN, "Log in first");
    } else {
      response.setContentType("text/plain");
      response.getWriter().print(ulda.administration().usage(login.user()).bytes());
    }
  }

  private static @Nullable Login login(HttpServletRequest request) {
    HttpSession session = request.getSession(false);
    return session == null ? null : (Login) session.getAttribute(Login.ATTRIBUTE);
  }

  private static String parameter(HttpServletRequest request, String name) {
    return Objects.requireNonNullElse(request.getParameter(name), "");
  }
}
