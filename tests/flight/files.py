"""Small photos, videos and logs, made as cameras and apps write them."""

from fractions import Fraction

import av
import numpy as np
from PIL import ExifTags, Image

from geoviewer.flight import ImportOptions, import_flight
from geoviewer.flight.log import read_log

NAMESPACES = {
    "drone-dji": "http://www.dji.com/drone-dji/1.0/",
    "drone": "http://www.autelrobotics.com/drone/1.0/",
    "drone-parrot": "http://www.parrot.com/drone-parrot/1.0/",
    "drone-skydio": "https://www.skydio.com/drone-skydio/1.0/",
    "sensefly": "http://ns.sensefly.com/sensefly/1.0/",
    "Camera": "http://pix4d.com/camera/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
}
GPS = {"GPSLatitudeRef": "S", "GPSLatitude": (20, 15, 0), "GPSLongitudeRef": "W", "GPSLongitude": (43, 30, 0)}


def xmp(attributes=None, elements="", namespaces=NAMESPACES):
    declared = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in namespaces.items())
    values = " ".join(f'{tag}="{value}"' for tag, value in (attributes or {}).items())
    return (
        '<?xpacket begin="" id="W5M0"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" {declared} {values}>{elements}</rdf:Description>'
        '</rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
    ).encode()


def dji(**values):
    return xmp({f"drone-dji:{name}": value for name, value in values.items()})


def gimbal(yaw, pitch, roll=0, **more):
    return dji(GimbalYawDegree=yaw, GimbalPitchDegree=pitch, GimbalRollDegree=roll, **more)


def write_photo(path, packet=b"", *, size=(64, 48), image=None, **tags):
    """Red in the top left quarter. `tags` are EXIF's, by Pillow's names."""
    if image is None:
        image = Image.new("RGB", size, "blue")
        image.paste("red", (0, 0, size[0] // 2, size[1] // 2))
    exif = Image.Exif()
    for name, value in tags.items():
        if name.startswith("GPS"):
            exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS[name]] = value
        else:
            directory = exif if name in ("Make", "Model", "Orientation") else exif.get_ifd(ExifTags.IFD.Exif)
            directory[ExifTags.Base[name]] = value
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, exif=exif, xmp=packet)
    return path


def recorded_of(folder, packet=b"", **more):
    return import_flight([write_photo(folder / "a.jpg", packet, **more)]).photos[0].recorded


def write_text(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def log_of(folder, text, encoding="utf-8", **options):
    return read_log(write_text(folder / "log.csv", text, encoding), ImportOptions(**options))


def srt(*cues):
    """One a second."""
    return "".join(f"{n + 1}\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\n{cue}\n\n" for n, cue in enumerate(cues))


def write_video(path, frames=60, *, rate=10, rotation=0, cues=(), started=None, options=None):
    """Frame n is grey 4n, with a white top left corner."""
    with av.open(str(path), "w", options=options) as container:
        if started:
            container.metadata["creation_time"] = started
        stream = container.add_stream("libx264", rate, width=128, height=72, options={"g": "12", "bf": "2", "qp": "4"})
        if rotation:
            stream.set_display_rotation(rotation)
        if cues:
            subtitles = container.add_stream("mov_text")
            subtitles.codec_context.subtitle_header = b"[Script Info]\n"
            subtitles.time_base = Fraction(1, 1000)
        for number in range(frames):
            pixels = np.full((72, 128, 3), 4 * number % 256, np.uint8)
            pixels[:16, :16] = 255
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
        for second, cue in enumerate(cues):
            packet = av.Packet(len(cue).to_bytes(2) + cue.encode())
            packet.stream, packet.time_base = subtitles, Fraction(1, 1000)
            packet.pts, packet.dts, packet.duration = second * 1000, second * 1000, 1000
            container.mux(packet)
    return path
