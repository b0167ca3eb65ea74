/**
 * Reads settings that are given as text. The stand-alone server and the Spring Boot starter both
 * use it, so that the same variables give the same login in either.
 */
@NullMarked
package io.github.ulda4j.jetty.settings;

import org.jspecify.annotations.NullMarked;
