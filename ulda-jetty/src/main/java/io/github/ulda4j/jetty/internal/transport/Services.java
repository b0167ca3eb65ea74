package io.github.ulda4j.jetty.internal.transport;

import io.github.ulda4j.internal.concurrency.Environment;
import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.internal.router.Router;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.jetty.internal.engine.Engine;
import java.util.Map;

/**
 * What the connections of one server share.
 *
 * @param pollingSessions the connections that began with polling, by their sid
 */
public record Services(
    Settings settings,
    Router router,
    Engine engine,
    Environment environment,
    Log log,
    TrustedProxies proxies,
    AdmissionRule.Finder admissionRule,
    AdmissionQueue admissions,
    HeaderClaims headers,
    Map<String, Connection> pollingSessions) {}
