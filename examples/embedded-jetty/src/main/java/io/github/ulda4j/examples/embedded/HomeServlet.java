package io.github.ulda4j.examples.embedded;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** Tells a visitor how to try the application. */
@SuppressWarnings("serial")
final class HomeServlet extends HttpServlet {
  private static final String PAGE =
      """
      ulda4j in a Jetty application

      Log in with a new device key, and the password that the application printed:

        openssl genpkey -algorithm ed25519 -out device.pem
        key=$(openssl pkey -in device.pem -pubout -outform DER | base64)
        curl -c cookies -d user=demo -d password=PASSWORD --data-urlencode "key=$key" %1$saccount/login

      See how many bytes your records have:

        curl -b cookies %1$saccount/usage

      A Socket.IO client sends the same cookie, and connects with the path %2$s/socket.io/
      """;

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    response.setContentType("text/plain");
    response.getWriter().print(PAGE.formatted(request.getRequestURL(), request.getContextPath()));
  }
}
