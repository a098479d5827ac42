"""The page's certificate: the owner's, or one that the box signs itself."""

import ssl
from datetime import UTC, datetime
from pathlib import Path
from typing import NoReturn

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from edge.errors import AdminError, cause_of
from edge.files import folder_lock, write_atomically
from firmware_host.admin.settings import AdminSettings

_OWN_FILE = "certificate.pem"  # with its key


def context(settings: AdminSettings, folder: Path) -> ssl.SSLContext:
    def no_passphrase() -> NoReturn:  # or OpenSSL would wait at a terminal
        raise AdminError(f"the key {settings.key} has a passphrase; give one without")

    certificate, tls = _certificate(settings, folder), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.minimum_version = ssl.TLSVersion.TLSv1_2
    try:
        tls.load_cert_chain(certificate, settings.key, no_passphrase)
    except ssl.SSLError as error:
        raise _unusable(settings, certificate, "they are not a matching pair in PEM") from error
    except OSError as error:
        raise _unusable(settings, certificate, cause_of(error)) from error
    return tls


def fingerprint(settings: AdminSettings, folder: Path) -> str:
    """SHA-256, as a browser shows it."""
    path = _certificate(settings, folder)
    try:
        certificate = x509.load_pem_x509_certificate(path.read_bytes())
    except (OSError, ValueError) as error:
        cause = cause_of(error) if isinstance(error, OSError) else "it is not in PEM"
        raise _unusable(settings, path, cause) from error
    return certificate.fingerprint(hashes.SHA256()).hex(" ").upper()


def _unusable(settings: AdminSettings, path: Path, cause: str) -> AdminError:
    remedy = "" if settings.certificate else "; delete it, and a new one is made"
    return AdminError(f"cannot use the certificate {path} and its key: {cause}{remedy}")


def _certificate(settings: AdminSettings, folder: Path) -> Path:
    if settings.certificate:
        return settings.certificate
    with folder_lock(folder):
        if not (path := folder / _OWN_FILE).exists():
            write_atomically(path, _self_signed(settings.host_names()), mode=0o600)
    return path


def _self_signed(names: list[str]) -> bytes:
    """Its dates are fixed, since the clock may be wrong and the fingerprint should last."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "facespan")])
    certificate = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(datetime(2024, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(2099, 1, 1, tzinfo=UTC))
        .add_extension(x509.SubjectAlternativeName(map(x509.DNSName, names)), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return certificate.public_bytes(pem) + private
