<routes>
  <route id="0" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="43" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="240" sun_altitude_angle="-80" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="180.6" y="74.1" z="0" />
      <position x="181.2" y="55.1" z="0" />
      <position x="180.8" y="33.1" z="0" />
      <position x="177.9" y="-16.8" z="0" />
      <position x="177.1" y="-29.8" z="0" />
      <position x="176" y="-51.8" z="0" />
      <position x="164.8" y="-99.5" z="0" />
      <position x="118" y="-114.6" z="0" />
      <position x="116" y="-114.9" z="0" />
      <position x="94.4" y="-118.9" z="0" />
      <position x="45.6" y="-129.7" z="0" />
      <position x="27" y="-133.9" z="0" />
      <position x="3.2" y="-135.1" z="0" />
      <position x="-46.4" y="-129.3" z="0" />
      <position x="-60.3" y="-127.6" z="0" />
      <position x="-72.2" y="-112.8" z="0" />
      <position x="-75.2" y="-62.9" z="0" />
      <position x="-75.8" y="-51.9" z="0" />
      <position x="-77.3" y="-27" z="0" />
      <position x="-65.7" y="21" z="0" />
      <position x="-65.8" y="33.9" z="0" />
      <position x="-77" y="44.2" z="0" />
      <position x="-127" y="46.9" z="0" />
      <position x="-144.9" y="47.9" z="0" />
      <position x="-154.1" y="38.5" z="0" />
      <position x="-156.7" y="-11.5" z="0" />
      <position x="-157.9" y="-34.4" z="0" />
      <position x="-158.5" y="-56.4" z="0" />
      <position x="-151.8" y="-105.4" z="0" />
      <position x="-106.2" y="-121.3" z="0" />
      <position x="-81.3" y="-122.9" z="0" />
      <position x="-59.3" y="-124.7" z="0" />
      <position x="-9.7" y="-130.6" z="0" />
      <position x="4.2" y="-132.2" z="0" />
      <position x="27" y="-130.8" z="0" />
      <position x="59.2" y="-123.6" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="175.8" y="-54.8" z="0" yaw="-92.6" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="-2.7" y="-134.4" z="0" yaw="173.3" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_3" type="SignalizedJunctionRightTurn">
        <trigger_point x="-65.9" y="19" z="0" yaw="82.6" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="-154.7" y="27.5" z="0" yaw="-93" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="-146.5" y="-111.3" z="0" yaw="-37.6" />
      </scenario>
    </scenarios>
  </route>
  <route id="1" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="60" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="10" sun_azimuth_angle="72" sun_altitude_angle="35" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-25.6" y="46.5" z="0" />
      <position x="-1.6" y="46.6" z="0" />
      <position x="34.8" y="43.8" z="0" />
      <position x="30.6" y="35.9" z="0" />
      <position x="27.6" y="33.3" z="0" />
      <position x="15" y="61" z="0" />
      <position x="17.3" y="67.5" z="0" />
      <position x="14.7" y="117.4" z="0" />
      <position x="14.1" y="128.4" z="0" />
      <position x="27.2" y="140.1" z="0" />
      <position x="76.9" y="134.2" z="0" />
      <position x="89.8" y="132.7" z="0" />
      <position x="111.7" y="130.3" z="0" />
      <position x="160.5" y="120.9" z="0" />
      <position x="180.4" y="78" z="0" />
      <position x="181.2" y="55" z="0" />
      <position x="180.8" y="33" z="0" />
      <position x="177.9" y="-16.9" z="0" />
      <position x="177.1" y="-29.9" z="0" />
      <position x="176" y="-51.8" z="0" />
      <position x="164.8" y="-99.5" z="0" />
      <position x="117.9" y="-114.6" z="0" />
      <position x="116" y="-114.9" z="0" />
      <position x="94.3" y="-118.9" z="0" />
      <position x="45.5" y="-129.8" z="0" />
      <position x="27" y="-133.9" z="0" />
      <position x="3.2" y="-135.1" z="0" />
      <position x="-46.5" y="-129.3" z="0" />
      <position x="-60.4" y="-127.7" z="0" />
      <position x="-82.3" y="-125.8" z="0" />
      <position x="-132" y="-120.7" z="0" />
      <position x="-160.7" y="-85.1" z="0" />
      <position x="-161.5" y="-55.1" z="0" />
      <position x="-147.6" y="-42.6" z="0" />
      <position x="-119.2" y="-34.3" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="16.7" y="78.5" z="0" yaw="93" />
      </scenario>
      <scenario name="HardBreakRoute_2" type="HardBreakRoute">
        <trigger_point x="116.6" y="129.8" z="0" yaw="-5.9" />
      </scenario>
      <scenario name="HardBreakRoute_3" type="HardBreakRoute">
        <trigger_point x="180.1" y="21" z="0" yaw="-93.4" />
      </scenario>
      <scenario name="HardBreakRoute_4" type="HardBreakRoute">
        <trigger_point x="169.3" y="-93" z="0" yaw="-117.5" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="0.2" y="-134.8" z="0" yaw="173.3" />
      </scenario>
      <scenario name="ControlLoss_6" type="ControlLoss">
        <trigger_point x="-126.1" y="-122" z="0" yaw="170.1" />
      </scenario>
    </scenarios>
  </route>
  <route id="2" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="33" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="10" sun_azimuth_angle="188" sun_altitude_angle="75" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-29.8" y="-128.2" z="0" />
      <position x="5" y="-132.3" z="0" />
      <position x="27.8" y="-130.6" z="0" />
      <position x="76.6" y="-119.8" z="0" />
      <position x="95.1" y="-115.6" z="0" />
      <position x="102.1" y="-104.1" z="0" />
      <position x="95.9" y="-54.5" z="0" />
      <position x="95" y="-46.6" z="0" />
      <position x="107.4" y="-34.3" z="0" />
      <position x="157.3" y="-37.4" z="0" />
      <position x="164.2" y="-37.8" z="0" />
      <position x="175.9" y="-51.9" z="0" />
      <position x="164.7" y="-99.5" z="0" />
      <position x="117.9" y="-114.6" z="0" />
      <position x="115.9" y="-114.9" z="0" />
      <position x="102" y="-103.2" z="0" />
      <position x="95.8" y="-53.6" z="0" />
      <position x="94.9" y="-46.7" z="0" />
      <position x="83.4" y="-37.3" z="0" />
      <position x="36.8" y="-53" z="0" />
      <position x="20.9" y="-52.4" z="0" />
      <position x="-2" y="-50.1" z="0" />
      <position x="-51.7" y="-44.3" z="0" />
      <position x="-63.6" y="-42.9" z="0" />
      <position x="-88.1" y="-37.9" z="0" />
      <position x="-135.7" y="-44.2" z="0" />
      <position x="-148.6" y="-45.7" z="0" />
      <position x="-160.9" y="-32.9" z="0" />
      <position x="-158.2" y="17" z="0" />
      <position x="-157" y="40" z="0" />
      <position x="-143.3" y="50.8" z="0" />
      <position x="-93.4" y="48.1" z="0" />
      <position x="-76.4" y="47.1" z="0" />
      <position x="-53.4" y="46.5" z="0" />
      <position x="-3.4" y="46.5" z="0" />
      <position x="9.1" y="53.9" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="32.6" y="-129.5" z="0" yaw="12.5" />
      </scenario>
      <scenario name="VehicleTurningRoute_2" type="VehicleTurningRoute">
        <trigger_point x="96.8" y="-61.5" z="0" yaw="97.1" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="175.4" y="-62.9" z="0" yaw="-94.1" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="78.4" y="-37.8" z="0" yaw="-173.8" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="-100.7" y="-34.9" z="0" yaw="171" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="-136.3" y="50.5" z="0" yaw="-3.2" />
      </scenario>
    </scenarios>
  </route>
  <route id="3" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="17" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="217" sun_altitude_angle="75" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-138.1" y="47.6" z="0" />
      <position x="-144.1" y="47.9" z="0" />
      <position x="-154.1" y="38.3" z="0" />
      <position x="-156.7" y="-11.6" z="0" />
      <position x="-157.9" y="-33.6" z="0" />
      <position x="-158.5" y="-56.6" z="0" />
      <position x="-151.7" y="-105.5" z="0" />
      <position x="-106" y="-121.3" z="0" />
      <position x="-81.1" y="-122.9" z="0" />
      <position x="-72.2" y="-112.7" z="0" />
      <position x="-75.2" y="-62.8" z="0" />
      <position x="-75.8" y="-51.8" z="0" />
      <position x="-77.3" y="-26.8" z="0" />
      <position x="-65.7" y="21.1" z="0" />
      <position x="-65.8" y="34.1" z="0" />
      <position x="-52.7" y="46.5" z="0" />
      <position x="-2.7" y="46.5" z="0" />
      <position x="38.9" y="48" z="0" />
      <position x="88.8" y="50.5" z="0" />
      <position x="93.8" y="50.9" z="0" />
      <position x="104.7" y="62.8" z="0" />
      <position x="97.4" y="111.7" z="0" />
      <position x="97.8" y="119.7" z="0" />
      <position x="111.5" y="130.3" z="0" />
      <position x="160.4" y="121" z="0" />
      <position x="180.4" y="78.1" z="0" />
      <position x="181.2" y="55.2" z="0" />
      <position x="180.8" y="33.2" z="0" />
      <position x="177.9" y="-16.8" z="0" />
      <position x="177.1" y="-29.7" z="0" />
      <position x="163.5" y="-40.8" z="0" />
      <position x="113.6" y="-37.7" z="0" />
      <position x="106.7" y="-37.2" z="0" />
      <position x="83.7" y="-37.3" z="0" />
      <position x="54.1" y="-47.6" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="-158.5" y="-59.6" z="0" yaw="-90" />
      </scenario>
      <scenario name="HardBreakRoute_2" type="HardBreakRoute">
        <trigger_point x="-77.4" y="-23.8" z="0" yaw="91.6" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="2.8" y="48.5" z="0" yaw="32.8" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="97.7" y="104.7" z="0" yaw="96.1" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="180.7" y="31.2" z="0" yaw="-93.4" />
      </scenario>
    </scenarios>
  </route>
  <route id="4" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="50" precipitation="30" precipitation_deposits="30" wetness="30" wind_intensity="10" sun_azimuth_angle="81" sun_altitude_angle="-80" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="14.9" y="10.8" z="0" />
      <position x="-10.9" y="43.5" z="0" />
      <position x="-53.9" y="43.5" z="0" />
      <position x="-62.7" y="33" z="0" />
      <position x="-74.2" y="-14.9" z="0" />
      <position x="-74.3" y="-27.9" z="0" />
      <position x="-87.8" y="-37.9" z="0" />
      <position x="-135.5" y="-44.2" z="0" />
      <position x="-148.4" y="-45.7" z="0" />
      <position x="-160.9" y="-33.2" z="0" />
      <position x="-158.3" y="16.7" z="0" />
      <position x="-157" y="39.7" z="0" />
      <position x="-155.7" y="61.7" z="0" />
      <position x="-146.9" y="110.5" z="0" />
      <position x="-102.9" y="129.3" z="0" />
      <position x="-80.9" y="130.8" z="0" />
      <position x="-59" y="132.8" z="0" />
      <position x="-9.4" y="138.6" z="0" />
      <position x="4.5" y="140.3" z="0" />
      <position x="27.5" y="140" z="0" />
      <position x="77.1" y="134.2" z="0" />
      <position x="90" y="132.7" z="0" />
      <position x="111.9" y="130.3" z="0" />
      <position x="160.7" y="120.8" z="0" />
      <position x="180.4" y="77.8" z="0" />
      <position x="181.2" y="55.8" z="0" />
      <position x="168" y="43.1" z="0" />
      <position x="119" y="49.4" z="0" />
      <position x="116" y="49.2" z="0" />
      <position x="93" y="47.8" z="0" />
      <position x="43.1" y="44.9" z="0" />
      <position x="42.1" y="44.7" z="0" />
      <position x="30.5" y="35.7" z="0" />
      <position x="28.3" y="33.7" z="0" />
      <position x="9.7" y="35.5" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionRightTurn_1" type="SignalizedJunctionRightTurn">
        <trigger_point x="-38.9" y="43.5" z="0" yaw="180" />
      </scenario>
      <scenario name="VehicleTurningRoute_2" type="VehicleTurningRoute">
        <trigger_point x="-133.5" y="-43.8" z="0" yaw="-167.1" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="-154.8" y="75.6" z="0" yaw="84.6" />
      </scenario>
      <scenario name="HardBreakRoute_4" type="HardBreakRoute">
        <trigger_point x="34.4" y="139.2" z="0" yaw="-6.7" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="175.4" y="105.2" z="0" yaw="-68.9" />
      </scenario>
      <scenario name="VehicleTurningRoute_6" type="VehicleTurningRoute">
        <trigger_point x="57.1" y="45.7" z="0" yaw="-176.6" />
      </scenario>
    </scenarios>
  </route>
  <route id="5" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="4" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="140" sun_altitude_angle="-80" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-65.6" y="80.4" z="0" />
      <position x="-64.2" y="56.5" z="0" />
      <position x="-77" y="44.2" z="0" />
      <position x="-126.9" y="46.9" z="0" />
      <position x="-144.9" y="48" z="0" />
      <position x="-155.7" y="61.7" z="0" />
      <position x="-146.9" y="110.5" z="0" />
      <position x="-102.9" y="129.3" z="0" />
      <position x="-80.9" y="130.8" z="0" />
      <position x="-59" y="132.8" z="0" />
      <position x="-9.4" y="138.6" z="0" />
      <position x="4.5" y="140.3" z="0" />
      <position x="27.5" y="140" z="0" />
      <position x="77.1" y="134.2" z="0" />
      <position x="90" y="132.7" z="0" />
      <position x="100.7" y="118.5" z="0" />
      <position x="108.2" y="69.6" z="0" />
      <position x="107.6" y="60.7" z="0" />
      <position x="117.2" y="52.3" z="0" />
      <position x="166.2" y="46.1" z="0" />
      <position x="169.2" y="46.2" z="0" />
      <position x="178.2" y="56.8" z="0" />
      <position x="171.7" y="106" z="0" />
      <position x="128" y="125.5" z="0" />
      <position x="110.1" y="127.5" z="0" />
      <position x="88.3" y="129.9" z="0" />
      <position x="38.6" y="135.7" z="0" />
      <position x="25.7" y="137.2" z="0" />
      <position x="17.1" y="127.9" z="0" />
      <position x="19.8" y="78" z="0" />
      <position x="20.4" y="67" z="0" />
      <position x="29.4" y="55.3" z="0" />
      <position x="30.2" y="54.6" z="0" />
      <position x="30.2" y="35.4" z="0" />
      <position x="27.9" y="33.4" z="0" />
      <position x="19.1" y="21.8" z="0" />
      <position x="13.8" y="-27.9" z="0" />
      <position x="12.6" y="-39.9" z="0" />
      <position x="21.5" y="-49.5" z="0" />
      <position x="51.6" y="-45.5" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="-78" y="44.2" z="0" yaw="176.8" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="-150.5" y="102.2" z="0" yaw="71.8" />
      </scenario>
      <scenario name="HardBreakRoute_3" type="HardBreakRoute">
        <trigger_point x="35.4" y="139.1" z="0" yaw="-6.7" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="108.2" y="75.6" z="0" yaw="-87.2" />
      </scenario>
      <scenario name="HardBreakRoute_5" type="HardBreakRoute">
        <trigger_point x="177.8" y="70.8" z="0" yaw="93" />
      </scenario>
      <scenario name="ControlLoss_6" type="ControlLoss">
        <trigger_point x="75.4" y="131.4" z="0" yaw="173.3" />
      </scenario>
      <scenario name="DynamicObjectCrossing_7" type="DynamicObjectCrossing">
        <trigger_point x="19" y="20.8" z="0" yaw="-96" />
      </scenario>
    </scenarios>
  </route>
  <route id="6" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="10" sun_azimuth_angle="66" sun_altitude_angle="75" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="49.8" y="137.4" z="0" />
      <position x="89.5" y="132.7" z="0" />
      <position x="100.7" y="118.1" z="0" />
      <position x="108.2" y="69.2" z="0" />
      <position x="107.6" y="61.2" z="0" />
      <position x="105" y="37.3" z="0" />
      <position x="99.2" y="-12.3" z="0" />
      <position x="97.8" y="-24.2" z="0" />
      <position x="107.3" y="-34.3" z="0" />
      <position x="157.2" y="-37.4" z="0" />
      <position x="164.1" y="-37.8" z="0" />
      <position x="176" y="-51.8" z="0" />
      <position x="164.8" y="-99.5" z="0" />
      <position x="118" y="-114.6" z="0" />
      <position x="116" y="-114.9" z="0" />
      <position x="94.4" y="-118.9" z="0" />
      <position x="45.6" y="-129.7" z="0" />
      <position x="27" y="-133.8" z="0" />
      <position x="14.4" y="-121.5" z="0" />
      <position x="6.1" y="-72.7" z="0" />
      <position x="7.1" y="-60.7" z="0" />
      <position x="-1.8" y="-50.1" z="0" />
      <position x="-51.5" y="-44.3" z="0" />
      <position x="-63.4" y="-42.9" z="0" />
      <position x="-77.4" y="-26.4" z="0" />
      <position x="-65.7" y="21.6" z="0" />
      <position x="-65.8" y="34.5" z="0" />
      <position x="-67.2" y="56.5" z="0" />
      <position x="-70.1" y="106.4" z="0" />
      <position x="-70.9" y="119.4" z="0" />
      <position x="-59.3" y="132.8" z="0" />
      <position x="-9.6" y="138.6" z="0" />
      <position x="4.3" y="140.2" z="0" />
      <position x="27.2" y="140.1" z="0" />
      <position x="76.9" y="134.2" z="0" />
      <position x="89.8" y="132.7" z="0" />
      <position x="111.7" y="130.3" z="0" />
      <position x="160.5" y="120.9" z="0" />
      <position x="168" y="116" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="104.8" y="35.4" z="0" yaw="-96.7" />
      </scenario>
      <scenario name="VehicleTurningRoute_2" type="VehicleTurningRoute">
        <trigger_point x="149.2" y="-36.9" z="0" yaw="-3.6" />
      </scenario>
      <scenario name="ControlLoss_3" type="ControlLoss">
        <trigger_point x="82.7" y="-121.5" z="0" yaw="-167.5" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="-6.8" y="-49.5" z="0" yaw="173.3" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="-67.2" y="56.5" z="0" yaw="93.4" />
      </scenario>
      <scenario name="ControlLoss_6" type="ControlLoss">
        <trigger_point x="-48.3" y="134.1" z="0" yaw="6.7" />
      </scenario>
      <scenario name="HardBreakRoute_7" type="HardBreakRoute">
        <trigger_point x="116.6" y="129.8" z="0" yaw="-5.9" />
      </scenario>
    </scenarios>
  </route>
  <route id="7" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="82" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="10" sun_azimuth_angle="285" sun_altitude_angle="15" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="14.1" y="2.9" z="0" />
      <position x="16.1" y="22.8" z="0" />
      <position x="22" y="59.6" z="0" />
      <position x="30.6" y="35.9" z="0" />
      <position x="28.4" y="33.8" z="0" />
      <position x="-3.3" y="43.5" z="0" />
      <position x="-53.3" y="43.5" z="0" />
      <position x="-54.3" y="43.5" z="0" />
      <position x="-67.2" y="56.9" z="0" />
      <position x="-70.1" y="106.8" z="0" />
      <position x="-70.9" y="119.8" z="0" />
      <position x="-81.4" y="127.8" z="0" />
      <position x="-130.7" y="120.7" z="0" />
      <position x="-151.5" y="78.4" z="0" />
      <position x="-152.8" y="60.5" z="0" />
      <position x="-154.1" y="38.5" z="0" />
      <position x="-156.7" y="-11.4" z="0" />
      <position x="-157.9" y="-34.4" z="0" />
      <position x="-148.2" y="-42.7" z="0" />
      <position x="-100.3" y="-31.9" z="0" />
      <position x="-86.7" y="-35.1" z="0" />
      <position x="-77.3" y="-26.6" z="0" />
      <position x="-65.7" y="21.4" z="0" />
      <position x="-65.8" y="34.4" z="0" />
      <position x="-53.4" y="46.5" z="0" />
      <position x="-3.4" y="46.5" z="0" />
      <position x="16.3" y="86.2" z="0" />
      <position x="14.1" y="128.2" z="0" />
      <position x="27" y="140.1" z="0" />
      <position x="76.6" y="134.3" z="0" />
      <position x="89.5" y="132.7" z="0" />
      <position x="100.7" y="118" z="0" />
      <position x="108.2" y="69.1" z="0" />
      <position x="107.6" y="61.2" z="0" />
      <position x="105" y="37.3" z="0" />
      <position x="101.6" y="8.5" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="SignalizedJunctionLeftTurn_1" type="SignalizedJunctionLeftTurn">
        <trigger_point x="-39.3" y="43.5" z="0" yaw="180" />
      </scenario>
      <scenario name="VehicleTurningRoute_2" type="VehicleTurningRoute">
        <trigger_point x="-70" y="104.8" z="0" yaw="93.4" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="-144.1" y="109.3" z="0" yaw="-120.2" />
      </scenario>
      <scenario name="ControlLoss_4" type="ControlLoss">
        <trigger_point x="-155.3" y="15.5" z="0" yaw="-93" />
      </scenario>
      <scenario name="VehicleTurningRoute_5" type="VehicleTurningRoute">
        <trigger_point x="-101.3" y="-31.8" z="0" yaw="-7.4" />
      </scenario>
      <scenario name="ControlLoss_6" type="ControlLoss">
        <trigger_point x="-47.4" y="46.5" z="0" yaw="0" />
      </scenario>
      <scenario name="VehicleTurningRoute_7" type="VehicleTurningRoute">
        <trigger_point x="14.9" y="113.2" z="0" yaw="93" />
      </scenario>
    </scenarios>
  </route>
  <route id="8" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="10" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="326" sun_altitude_angle="75" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="177.5" y="-22.1" z="0" />
      <position x="177.1" y="-29.1" z="0" />
      <position x="163.2" y="-40.8" z="0" />
      <position x="113.2" y="-37.6" z="0" />
      <position x="106.3" y="-37.2" z="0" />
      <position x="94.9" y="-23.1" z="0" />
      <position x="100.7" y="26.5" z="0" />
      <position x="102.1" y="38.4" z="0" />
      <position x="104.7" y="62.3" z="0" />
      <position x="97.4" y="111.2" z="0" />
      <position x="97.8" y="119.2" z="0" />
      <position x="112" y="130.3" z="0" />
      <position x="160.8" y="120.8" z="0" />
      <position x="180.4" y="77.6" z="0" />
      <position x="181.2" y="55.7" z="0" />
      <position x="180.8" y="32.7" z="0" />
      <position x="177.8" y="-17.2" z="0" />
      <position x="177.1" y="-29.2" z="0" />
      <position x="176" y="-51.2" z="0" />
      <position x="165.2" y="-99" z="0" />
      <position x="118.6" y="-114.5" z="0" />
      <position x="115.6" y="-114.9" z="0" />
      <position x="102.1" y="-103.9" z="0" />
      <position x="95.9" y="-54.3" z="0" />
      <position x="94.9" y="-46.4" z="0" />
      <position x="107.6" y="-34.3" z="0" />
      <position x="157.5" y="-37.4" z="0" />
      <position x="164.5" y="-37.8" z="0" />
      <position x="174.2" y="-28" z="0" />
      <position x="177.1" y="22" z="0" />
      <position x="177.8" y="33.9" z="0" />
      <position x="167.8" y="43.1" z="0" />
      <position x="118.8" y="49.4" z="0" />
      <position x="116.8" y="49.3" z="0" />
      <position x="104.7" y="62.1" z="0" />
      <position x="97.4" y="111" z="0" />
      <position x="97.7" y="120" z="0" />
      <position x="88.8" y="129.8" z="0" />
      <position x="59" y="133.3" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="121.2" y="-38.1" z="0" yaw="176.4" />
      </scenario>
      <scenario name="VehicleTurningRoute_2" type="VehicleTurningRoute">
        <trigger_point x="97.8" y="104.2" z="0" yaw="96.7" />
      </scenario>
      <scenario name="ControlLoss_3" type="ControlLoss">
        <trigger_point x="171" y="112.8" z="0" yaw="-52.4" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="175.8" y="-55.2" z="0" yaw="-92.6" />
      </scenario>
      <scenario name="VehicleTurningRoute_5" type="VehicleTurningRoute">
        <trigger_point x="96.8" y="-61.2" z="0" yaw="97.1" />
      </scenario>
      <scenario name="VehicleTurningRoute_6" type="VehicleTurningRoute">
        <trigger_point x="177" y="19" z="0" yaw="86.6" />
      </scenario>
    </scenarios>
  </route>
  <route id="9" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="46" precipitation="30" precipitation_deposits="30" wetness="30" wind_intensity="10" sun_azimuth_angle="211" sun_altitude_angle="15" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="56.9" y="-127.2" z="0" />
      <position x="26.6" y="-134" z="0" />
      <position x="2.8" y="-135.1" z="0" />
      <position x="-46.9" y="-129.2" z="0" />
      <position x="-60.8" y="-127.6" z="0" />
      <position x="-81.7" y="-125.9" z="0" />
      <position x="-131.4" y="-120.9" z="0" />
      <position x="-160.7" y="-85.7" z="0" />
      <position x="-161.5" y="-55.7" z="0" />
      <position x="-160.9" y="-32.7" z="0" />
      <position x="-158.2" y="17.2" z="0" />
      <position x="-157.1" y="39.2" z="0" />
      <position x="-155.8" y="61.2" z="0" />
      <position x="-147.2" y="110" z="0" />
      <position x="-103.4" y="129.2" z="0" />
      <position x="-80.5" y="130.9" z="0" />
      <position x="-58.5" y="132.9" z="0" />
      <position x="-8.9" y="138.7" z="0" />
      <position x="4" y="140.2" z="0" />
      <position x="26.9" y="140.1" z="0" />
      <position x="76.6" y="134.3" z="0" />
      <position x="89.5" y="132.7" z="0" />
      <position x="100.7" y="118" z="0" />
      <position x="108.2" y="69.2" z="0" />
      <position x="107.6" y="61.2" z="0" />
      <position x="93" y="47.8" z="0" />
      <position x="43.1" y="44.9" z="0" />
      <position x="42.1" y="44.7" z="0" />
      <position x="30.4" y="35.7" z="0" />
      <position x="28.2" y="33.7" z="0" />
      <position x="-2.6" y="43.5" z="0" />
      <position x="-52.6" y="43.5" z="0" />
      <position x="-54.6" y="43.5" z="0" />
      <position x="-62.8" y="33.3" z="0" />
      <position x="-73.2" y="-9.7" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="-84.7" y="-125.7" z="0" yaw="176.8" />
      </scenario>
      <scenario name="ControlLoss_2" type="ControlLoss">
        <trigger_point x="-160.1" y="-17.7" z="0" yaw="87" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="-153" y="91" z="0" yaw="81.6" />
      </scenario>
      <scenario name="ControlLoss_4" type="ControlLoss">
        <trigger_point x="26.9" y="140.1" z="0" yaw="-6.6" />
      </scenario>
      <scenario name="VehicleTurningRoute_5" type="VehicleTurningRoute">
        <trigger_point x="108.2" y="76.2" z="0" yaw="-87" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_6" type="SignalizedJunctionRightTurn">
        <trigger_point x="-39.6" y="43.5" z="0" yaw="180" />
      </scenario>
    </scenarios>
  </route>
  <route id="10" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="30" precipitation="30" precipitation_deposits="30" wetness="30" wind_intensity="10" sun_azimuth_angle="234" sun_altitude_angle="75" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="144.1" y="45.6" z="0" />
      <position x="116.7" y="49.3" z="0" />
      <position x="104.7" y="62.1" z="0" />
      <position x="97.4" y="111" z="0" />
      <position x="97.7" y="119" z="0" />
      <position x="88.7" y="129.8" z="0" />
      <position x="39.1" y="135.7" z="0" />
      <position x="26.2" y="137.2" z="0" />
      <position x="3.2" y="137.1" z="0" />
      <position x="-46.4" y="131.3" z="0" />
      <position x="-59.3" y="129.8" z="0" />
      <position x="-81.2" y="127.8" z="0" />
      <position x="-130.5" y="120.8" z="0" />
      <position x="-151.5" y="78.6" z="0" />
      <position x="-152.8" y="60.6" z="0" />
      <position x="-143" y="50.8" z="0" />
      <position x="-93.1" y="48.1" z="0" />
      <position x="-76.1" y="47.1" z="0" />
      <position x="-62.7" y="32.8" z="0" />
      <position x="-74.2" y="-15.1" z="0" />
      <position x="-74.3" y="-27.1" z="0" />
      <position x="-62.9" y="-39.9" z="0" />
      <position x="-13.3" y="-45.8" z="0" />
      <position x="-0.4" y="-47.3" z="0" />
      <position x="10" y="-61.4" z="0" />
      <position x="17.4" y="-110.1" z="0" />
      <position x="17.3" y="-123.1" z="0" />
      <position x="27.8" y="-130.6" z="0" />
      <position x="76.6" y="-119.8" z="0" />
      <position x="95.1" y="-115.6" z="0" />
      <position x="102.1" y="-104.1" z="0" />
      <position x="95.9" y="-54.5" z="0" />
      <position x="94.9" y="-46.6" z="0" />
      <position x="94.8" y="-23.6" z="0" />
      <position x="100.7" y="26" z="0" />
      <position x="102.2" y="38.9" z="0" />
      <position x="93.2" y="47.8" z="0" />
      <position x="69.3" y="46.4" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="97.8" y="104" z="0" yaw="96.9" />
      </scenario>
      <scenario name="ControlLoss_2" type="ControlLoss">
        <trigger_point x="-81.2" y="127.8" z="0" yaw="-176.2" />
      </scenario>
      <scenario name="VehicleTurningRoute_3" type="VehicleTurningRoute">
        <trigger_point x="-151.7" y="75.6" z="0" yaw="-95.3" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="-73.8" y="-12.1" z="0" yaw="-100.1" />
      </scenario>
      <scenario name="HardBreakRoute_5" type="HardBreakRoute">
        <trigger_point x="9.7" y="-64.3" z="0" yaw="-96.4" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="101.3" y="-97.2" z="0" yaw="97.1" />
      </scenario>
      <scenario name="VehicleTurningRoute_7" type="VehicleTurningRoute">
        <trigger_point x="100.4" y="24" z="0" yaw="83.3" />
      </scenario>
    </scenarios>
  </route>
  <route id="11" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="10" sun_azimuth_angle="262" sun_altitude_angle="0" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-50.2" y="-41.4" z="0" />
      <position x="-0.5" y="-47.2" z="0" />
      <position x="9.8" y="-38" z="0" />
      <position x="15" y="11.8" z="0" />
      <position x="-11.8" y="43.5" z="0" />
      <position x="-53.8" y="43.5" z="0" />
      <position x="-76.8" y="44.2" z="0" />
      <position x="-126.7" y="46.9" z="0" />
      <position x="-144.7" y="48" z="0" />
      <position x="-155.7" y="61.5" z="0" />
      <position x="-147" y="110.3" z="0" />
      <position x="-103.1" y="129.3" z="0" />
      <position x="-80.1" y="130.8" z="0" />
      <position x="-67.8" y="118.4" z="0" />
      <position x="-64.9" y="68.5" z="0" />
      <position x="-64.2" y="56.5" z="0" />
      <position x="-53.1" y="46.5" z="0" />
      <position x="-3.1" y="46.5" z="0" />
      <position x="16.3" y="86.6" z="0" />
      <position x="14.1" y="128.5" z="0" />
      <position x="27.3" y="140.1" z="0" />
      <position x="77" y="134.2" z="0" />
      <position x="89.9" y="132.7" z="0" />
      <position x="100.7" y="118.6" z="0" />
      <position x="108.2" y="69.8" z="0" />
      <position x="107.6" y="60.8" z="0" />
      <position x="117.1" y="52.3" z="0" />
      <position x="166.1" y="46.1" z="0" />
      <position x="169.1" y="46.1" z="0" />
      <position x="180.8" y="32.6" z="0" />
      <position x="177.8" y="-17.4" z="0" />
      <position x="177.1" y="-29.3" z="0" />
      <position x="176" y="-51.3" z="0" />
      <position x="165.1" y="-99.1" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="11.2" y="-24.1" z="0" yaw="84" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_2" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-38.8" y="43.5" z="0" yaw="180" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="-155.7" y="61.5" z="0" yaw="86.6" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="-95.1" y="129.9" z="0" yaw="4" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_5" type="SignalizedJunctionRightTurn">
        <trigger_point x="-65.1" y="71.5" z="0" yaw="-86.6" />
      </scenario>
      <scenario name="VehicleTurningRoute_6" type="VehicleTurningRoute">
        <trigger_point x="14.9" y="113.6" z="0" yaw="93" />
      </scenario>
      <scenario name="VehicleTurningRoute_7" type="VehicleTurningRoute">
        <trigger_point x="108.2" y="75.7" z="0" yaw="-87.1" />
      </scenario>
    </scenarios>
  </route>
  <route id="12" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="10" sun_azimuth_angle="68" sun_altitude_angle="75" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-89.4" y="-122.4" z="0" />
      <position x="-81.4" y="-122.9" z="0" />
      <position x="-59.5" y="-124.7" z="0" />
      <position x="-9.8" y="-130.6" z="0" />
      <position x="4.1" y="-132.2" z="0" />
      <position x="14.3" y="-121.8" z="0" />
      <position x="6" y="-73" z="0" />
      <position x="7.1" y="-60.1" z="0" />
      <position x="-1.5" y="-50.2" z="0" />
      <position x="-51.2" y="-44.3" z="0" />
      <position x="-64.1" y="-42.8" z="0" />
      <position x="-77.3" y="-26.7" z="0" />
      <position x="-65.7" y="21.2" z="0" />
      <position x="-65.8" y="34.2" z="0" />
      <position x="-77.3" y="44.2" z="0" />
      <position x="-127.2" y="47" z="0" />
      <position x="-144.2" y="47.9" z="0" />
      <position x="-154.1" y="38.2" z="0" />
      <position x="-156.7" y="-11.7" z="0" />
      <position x="-157.9" y="-33.7" z="0" />
      <position x="-158.5" y="-56.7" z="0" />
      <position x="-151.7" y="-105.6" z="0" />
      <position x="-106" y="-121.3" z="0" />
      <position x="-81" y="-122.9" z="0" />
      <position x="-72.2" y="-112.6" z="0" />
      <position x="-75.2" y="-62.7" z="0" />
      <position x="-75.8" y="-51.7" z="0" />
      <position x="-88.1" y="-37.8" z="0" />
      <position x="-135.8" y="-44.2" z="0" />
      <position x="-148.7" y="-45.7" z="0" />
      <position x="-158.5" y="-56" z="0" />
      <position x="-152" y="-105" z="0" />
      <position x="-106.7" y="-121.3" z="0" />
      <position x="-80.7" y="-122.9" z="0" />
      <position x="-58.8" y="-124.8" z="0" />
      <position x="-29" y="-128.3" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="-10.8" y="-130.5" z="0" yaw="-6.7" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_2" type="SignalizedJunctionRightTurn">
        <trigger_point x="6.1" y="-75" z="0" yaw="91.6" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_3" type="SignalizedJunctionRightTurn">
        <trigger_point x="-65.9" y="19.2" z="0" yaw="82.9" />
      </scenario>
      <scenario name="ControlLoss_4" type="ControlLoss">
        <trigger_point x="-158.5" y="-66.7" z="0" yaw="-90" />
      </scenario>
      <scenario name="VehicleTurningRoute_5" type="VehicleTurningRoute">
        <trigger_point x="-96" y="-122.1" z="0" yaw="-3.2" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="-95.9" y="-35.8" z="0" yaw="167.3" />
      </scenario>
    </scenarios>
  </route>
  <route id="13" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="17" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="10" sun_azimuth_angle="55" sun_altitude_angle="15" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="68.3" y="49.3" z="0" />
      <position x="93.2" y="50.8" z="0" />
      <position x="104.7" y="62.2" z="0" />
      <position x="97.4" y="111.1" z="0" />
      <position x="97.7" y="119.1" z="0" />
      <position x="111.9" y="130.3" z="0" />
      <position x="160.8" y="120.8" z="0" />
      <position x="180.4" y="77.7" z="0" />
      <position x="181.2" y="55.7" z="0" />
      <position x="168" y="43.1" z="0" />
      <position x="119" y="49.4" z="0" />
      <position x="116" y="49.2" z="0" />
      <position x="93" y="47.8" z="0" />
      <position x="43.1" y="44.9" z="0" />
      <position x="42.1" y="44.7" z="0" />
      <position x="30.5" y="35.7" z="0" />
      <position x="28.2" y="33.7" z="0" />
      <position x="14.6" y="60.4" z="0" />
      <position x="17.3" y="67.8" z="0" />
      <position x="14.7" y="117.7" z="0" />
      <position x="14.1" y="128.7" z="0" />
      <position x="3.2" y="137.1" z="0" />
      <position x="-46.4" y="131.3" z="0" />
      <position x="-59.3" y="129.8" z="0" />
      <position x="-81.2" y="127.8" z="0" />
      <position x="-130.5" y="120.8" z="0" />
      <position x="-151.5" y="78.6" z="0" />
      <position x="-152.8" y="60.7" z="0" />
      <position x="-143" y="50.8" z="0" />
      <position x="-93.1" y="48.1" z="0" />
      <position x="-76.1" y="47.1" z="0" />
      <position x="-53.1" y="46.5" z="0" />
      <position x="-3.1" y="46.5" z="0" />
      <position x="-2.1" y="46.5" z="0" />
      <position x="29.3" y="55.4" z="0" />
      <position x="30.1" y="54.8" z="0" />
      <position x="42.5" y="47.8" z="0" />
      <position x="78.4" y="49.9" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="97.8" y="104.1" z="0" yaw="96.8" />
      </scenario>
      <scenario name="VehicleTurningRoute_2" type="VehicleTurningRoute">
        <trigger_point x="57.1" y="45.7" z="0" yaw="-176.6" />
      </scenario>
      <scenario name="VehicleTurningRoute_3" type="VehicleTurningRoute">
        <trigger_point x="14.9" y="113.7" z="0" yaw="93" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="-122" y="123.5" z="0" yaw="-167.3" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="-139" y="50.6" z="0" yaw="-3.2" />
      </scenario>
      <scenario name="VehicleTurningRoute_6" type="VehicleTurningRoute">
        <trigger_point x="-17.1" y="46.5" z="0" yaw="0" />
      </scenario>
    </scenarios>
  </route>
  <route id="14" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="4" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="10" sun_azimuth_angle="177" sun_altitude_angle="15" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="159.6" y="46" z="0" />
      <position x="168.6" y="46.1" z="0" />
      <position x="180.8" y="33.1" z="0" />
      <position x="177.9" y="-16.8" z="0" />
      <position x="177.1" y="-29.8" z="0" />
      <position x="163.5" y="-40.8" z="0" />
      <position x="113.6" y="-37.7" z="0" />
      <position x="106.6" y="-37.2" z="0" />
      <position x="94.9" y="-23.4" z="0" />
      <position x="100.7" y="26.2" z="0" />
      <position x="102.2" y="39.1" z="0" />
      <position x="117.2" y="52.3" z="0" />
      <position x="166.2" y="46.1" z="0" />
      <position x="169.2" y="46.2" z="0" />
      <position x="178.2" y="56.8" z="0" />
      <position x="171.7" y="106" z="0" />
      <position x="128" y="125.5" z="0" />
      <position x="110.1" y="127.5" z="0" />
      <position x="88.3" y="129.9" z="0" />
      <position x="38.6" y="135.7" z="0" />
      <position x="25.7" y="137.2" z="0" />
      <position x="3.8" y="137.2" z="0" />
      <position x="-45.9" y="131.3" z="0" />
      <position x="-59.8" y="129.7" z="0" />
      <position x="-81.7" y="127.8" z="0" />
      <position x="-131" y="120.6" z="0" />
      <position x="-151.5" y="78.1" z="0" />
      <position x="-152.8" y="60.2" z="0" />
      <position x="-143.5" y="50.9" z="0" />
      <position x="-93.6" y="48.1" z="0" />
      <position x="-75.6" y="47.1" z="0" />
      <position x="-67.2" y="56.8" z="0" />
      <position x="-70.1" y="106.7" z="0" />
      <position x="-70.9" y="119.7" z="0" />
      <position x="-59" y="132.8" z="0" />
      <position x="-16.3" y="137.8" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="178" y="-14.8" z="0" yaw="-93.4" />
      </scenario>
      <scenario name="VehicleTurningRoute_2" type="VehicleTurningRoute">
        <trigger_point x="100.5" y="24.2" z="0" yaw="83.3" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="177.6" y="74.8" z="0" yaw="93" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="87.3" y="130" z="0" yaw="173.3" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="-7.2" y="135.9" z="0" yaw="-173.3" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="-109.6" y="125.6" z="0" yaw="-172.4" />
      </scenario>
      <scenario name="ControlLoss_7" type="ControlLoss">
        <trigger_point x="-130.6" y="50.1" z="0" yaw="-3.2" />
      </scenario>
      <scenario name="VehicleTurningRoute_8" type="VehicleTurningRoute">
        <trigger_point x="-70" y="104.7" z="0" yaw="93.4" />
      </scenario>
    </scenarios>
  </route>
  <route id="15" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="10" sun_azimuth_angle="64" sun_altitude_angle="0" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-84.5" y="44.6" z="0" />
      <position x="-134.5" y="47.4" z="0" />
      <position x="-144.5" y="47.9" z="0" />
      <position x="-155.8" y="61.2" z="0" />
      <position x="-147.1" y="110.1" z="0" />
      <position x="-103.3" y="129.2" z="0" />
      <position x="-80.4" y="130.8" z="0" />
      <position x="-67.8" y="118.7" z="0" />
      <position x="-64.9" y="68.7" z="0" />
      <position x="-64.2" y="55.8" z="0" />
      <position x="-76.7" y="44.1" z="0" />
      <position x="-126.6" y="46.9" z="0" />
      <position x="-144.6" y="47.9" z="0" />
      <position x="-154.1" y="38.8" z="0" />
      <position x="-156.7" y="-11.1" z="0" />
      <position x="-157.9" y="-34.1" z="0" />
      <position x="-148.5" y="-42.7" z="0" />
      <position x="-100.6" y="-31.9" z="0" />
      <position x="-87" y="-35" z="0" />
      <position x="-72.8" y="-52.1" z="0" />
      <position x="-69.8" y="-102" z="0" />
      <position x="-69.2" y="-114" z="0" />
      <position x="-82.5" y="-125.8" z="0" />
      <position x="-132.1" y="-120.7" z="0" />
      <position x="-160.8" y="-84.9" z="0" />
      <position x="-161.5" y="-54.9" z="0" />
      <position x="-148.4" y="-42.7" z="0" />
      <position x="-100.5" y="-31.9" z="0" />
      <position x="-86.9" y="-35.1" z="0" />
      <position x="-62.4" y="-40" z="0" />
      <position x="-12.8" y="-45.8" z="0" />
      <position x="0.2" y="-47.3" z="0" />
      <position x="9.7" y="-38.3" z="0" />
      <position x="13.1" y="-6.5" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="-129.5" y="47.1" z="0" yaw="176.8" />
      </scenario>
      <scenario name="VehicleTurningRoute_2" type="VehicleTurningRoute">
        <trigger_point x="-95.4" y="129.9" z="0" yaw="4.3" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="-154.1" y="38.8" z="0" yaw="-94" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="-101.6" y="-31.7" z="0" yaw="-7.3" />
      </scenario>
      <scenario name="HardBreakRoute_5" type="HardBreakRoute">
        <trigger_point x="-89.5" y="-125.4" z="0" yaw="176.8" />
      </scenario>
      <scenario name="HardBreakRoute_6" type="HardBreakRoute">
        <trigger_point x="-62.4" y="-40" z="0" yaw="-6.7" />
      </scenario>
    </scenarios>
  </route>
  <route id="16" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="30" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="272" sun_altitude_angle="75" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-65.5" y="79.4" z="0" />
      <position x="-64.2" y="56.5" z="0" />
      <position x="-77" y="44.2" z="0" />
      <position x="-126.9" y="46.9" z="0" />
      <position x="-144.9" y="47.9" z="0" />
      <position x="-154.1" y="38.5" z="0" />
      <position x="-156.7" y="-11.4" z="0" />
      <position x="-157.9" y="-34.4" z="0" />
      <position x="-148.2" y="-42.7" z="0" />
      <position x="-100.3" y="-31.9" z="0" />
      <position x="-86.7" y="-35.1" z="0" />
      <position x="-72.8" y="-52.4" z="0" />
      <position x="-69.8" y="-102.4" z="0" />
      <position x="-69.1" y="-114.3" z="0" />
      <position x="-59" y="-124.8" z="0" />
      <position x="-9.4" y="-130.6" z="0" />
      <position x="4.5" y="-132.3" z="0" />
      <position x="27.3" y="-130.7" z="0" />
      <position x="76.1" y="-119.9" z="0" />
      <position x="94.7" y="-115.7" z="0" />
      <position x="102.1" y="-103.6" z="0" />
      <position x="95.9" y="-54" z="0" />
      <position x="94.8" y="-46" z="0" />
      <position x="83.7" y="-37.3" z="0" />
      <position x="37.2" y="-53" z="0" />
      <position x="20.2" y="-52.4" z="0" />
      <position x="9.9" y="-62.1" z="0" />
      <position x="17.4" y="-110.9" z="0" />
      <position x="17.3" y="-122.8" z="0" />
      <position x="27.5" y="-130.7" z="0" />
      <position x="76.3" y="-119.8" z="0" />
      <position x="94.8" y="-115.7" z="0" />
      <position x="116.5" y="-111.8" z="0" />
      <position x="163.2" y="-96.7" z="0" />
      <position x="173" y="-50.6" z="0" />
      <position x="174.2" y="-28.6" z="0" />
      <position x="175.9" y="1.3" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="-129.9" y="47.1" z="0" yaw="176.8" />
      </scenario>
      <scenario name="VehicleTurningRoute_2" type="VehicleTurningRoute">
        <trigger_point x="-157.1" y="-19.4" z="0" yaw="-93" />
      </scenario>
      <scenario name="VehicleTurningRoute_3" type="VehicleTurningRoute">
        <trigger_point x="-70" y="-99.4" z="0" yaw="-86.6" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="37.1" y="-128.6" z="0" yaw="12.5" />
      </scenario>
      <scenario name="VehicleTurningRoute_5" type="VehicleTurningRoute">
        <trigger_point x="96.7" y="-60.9" z="0" yaw="97.1" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="9.8" y="-63.1" z="0" yaw="-97" />
      </scenario>
      <scenario name="ControlLoss_7" type="ControlLoss">
        <trigger_point x="116.5" y="-111.8" z="0" yaw="8.5" />
      </scenario>
    </scenarios>
  </route>
  <route id="17" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="89" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="108" sun_altitude_angle="0" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="163.4" y="-100.9" z="0" />
      <position x="116" y="-114.9" z="0" />
      <position x="94.4" y="-118.9" z="0" />
      <position x="45.6" y="-129.7" z="0" />
      <position x="27" y="-133.8" z="0" />
      <position x="14.4" y="-121.5" z="0" />
      <position x="6.1" y="-72.7" z="0" />
      <position x="7.1" y="-60.7" z="0" />
      <position x="9.8" y="-37.9" z="0" />
      <position x="15" y="11.8" z="0" />
      <position x="-11.9" y="43.5" z="0" />
      <position x="-53.9" y="43.5" z="0" />
      <position x="-76.9" y="44.2" z="0" />
      <position x="-126.8" y="46.9" z="0" />
      <position x="-144.8" y="47.9" z="0" />
      <position x="-154.1" y="38.6" z="0" />
      <position x="-156.7" y="-11.3" z="0" />
      <position x="-157.9" y="-34.3" z="0" />
      <position x="-148.3" y="-42.7" z="0" />
      <position x="-100.4" y="-31.9" z="0" />
      <position x="-86.8" y="-35.1" z="0" />
      <position x="-77.3" y="-26.6" z="0" />
      <position x="-65.7" y="21.3" z="0" />
      <position x="-65.8" y="34.3" z="0" />
      <position x="-77.4" y="44.2" z="0" />
      <position x="-127.3" y="47" z="0" />
      <position x="-144.3" y="47.9" z="0" />
      <position x="-155.7" y="62" z="0" />
      <position x="-146.7" y="110.8" z="0" />
      <position x="-102.5" y="129.3" z="0" />
      <position x="-80.6" y="130.8" z="0" />
      <position x="-67.8" y="118.9" z="0" />
      <position x="-66.1" y="88.9" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="81.7" y="-121.7" z="0" yaw="-167.5" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_2" type="OppositeVehicleRunningRedLight">
        <trigger_point x="6.1" y="-75.7" z="0" yaw="92" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="7.4" y="37.9" z="0" yaw="135.7" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="-154.3" y="35.6" z="0" yaw="-93" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="-139.3" y="-41.8" z="0" yaw="8.3" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_6" type="SignalizedJunctionRightTurn">
        <trigger_point x="-65.9" y="19.3" z="0" yaw="83" />
      </scenario>
      <scenario name="DynamicObjectCrossing_7" type="DynamicObjectCrossing">
        <trigger_point x="-155.6" y="64" z="0" yaw="86.2" />
      </scenario>
      <scenario name="VehicleTurningRoute_8" type="VehicleTurningRoute">
        <trigger_point x="-95.6" y="129.9" z="0" yaw="4.5" />
      </scenario>
    </scenarios>
  </route>
  <route id="18" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="16" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="292" sun_altitude_angle="75" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="33.9" y="139.3" z="0" />
      <position x="83.5" y="133.4" z="0" />
      <position x="89.5" y="132.7" z="0" />
      <position x="111.4" y="130.3" z="0" />
      <position x="160.2" y="121" z="0" />
      <position x="180.4" y="78.3" z="0" />
      <position x="181.2" y="55.3" z="0" />
      <position x="180.8" y="33.3" z="0" />
      <position x="177.9" y="-16.6" z="0" />
      <position x="177.1" y="-29.6" z="0" />
      <position x="176" y="-51.5" z="0" />
      <position x="165" y="-99.3" z="0" />
      <position x="118.2" y="-114.5" z="0" />
      <position x="115.3" y="-115" z="0" />
      <position x="94.6" y="-118.8" z="0" />
      <position x="45.8" y="-129.7" z="0" />
      <position x="27.3" y="-133.8" z="0" />
      <position x="3.5" y="-135.2" z="0" />
      <position x="-46.2" y="-129.3" z="0" />
      <position x="-60.1" y="-127.7" z="0" />
      <position x="-72.2" y="-113.1" z="0" />
      <position x="-75.1" y="-63.1" z="0" />
      <position x="-75.8" y="-51.2" z="0" />
      <position x="-62.3" y="-40" z="0" />
      <position x="-12.7" y="-45.8" z="0" />
      <position x="-0.7" y="-47.2" z="0" />
      <position x="9.7" y="-38.2" z="0" />
      <position x="15" y="11.6" z="0" />
      <position x="16.2" y="23.5" z="0" />
      <position x="9.7" y="35.6" z="0" />
      <position x="9" y="36.3" z="0" />
      <position x="-2.6" y="43.5" z="0" />
      <position x="-52.6" y="43.5" z="0" />
      <position x="-54.6" y="43.5" z="0" />
      <position x="-62.8" y="33.3" z="0" />
      <position x="-74.1" y="-14.6" z="0" />
      <position x="-74.3" y="-27.6" z="0" />
      <position x="-72.8" y="-52.6" z="0" />
      <position x="-71.1" y="-81.5" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="124.3" y="129" z="0" yaw="-6.2" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="175.3" y="-63.5" z="0" yaw="-94.1" />
      </scenario>
      <scenario name="ControlLoss_3" type="ControlLoss">
        <trigger_point x="89.7" y="-119.9" z="0" yaw="-167.5" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="-45.2" y="-129.4" z="0" yaw="173.3" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="-53.4" y="-41" z="0" yaw="-6.7" />
      </scenario>
      <scenario name="VehicleTurningRoute_6" type="VehicleTurningRoute">
        <trigger_point x="14.7" y="8.6" z="0" yaw="84" />
      </scenario>
    </scenarios>
  </route>
  <route id="19" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="10" sun_azimuth_angle="175" sun_altitude_angle="35" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-66.1" y="89.3" z="0" />
      <position x="-64.2" y="56.4" z="0" />
      <position x="-52.9" y="46.5" z="0" />
      <position x="-2.9" y="46.5" z="0" />
      <position x="16.3" y="86.7" z="0" />
      <position x="14.1" y="128.7" z="0" />
      <position x="3.3" y="137.1" z="0" />
      <position x="-46.4" y="131.3" z="0" />
      <position x="-59.3" y="129.7" z="0" />
      <position x="-67.8" y="118.5" z="0" />
      <position x="-64.9" y="68.6" z="0" />
      <position x="-64.2" y="55.6" z="0" />
      <position x="-76.8" y="44.2" z="0" />
      <position x="-126.8" y="46.9" z="0" />
      <position x="-144.7" y="48" z="0" />
      <position x="-155.7" y="61.5" z="0" />
      <position x="-147" y="110.3" z="0" />
      <position x="-103" y="129.3" z="0" />
      <position x="-80.1" y="130.8" z="0" />
      <position x="-67.8" y="118.4" z="0" />
      <position x="-64.9" y="68.5" z="0" />
      <position x="-64.2" y="56.5" z="0" />
      <position x="-62.8" y="33.5" z="0" />
      <position x="-74.1" y="-14.4" z="0" />
      <position x="-74.3" y="-27.4" z="0" />
      <position x="-72.8" y="-52.3" z="0" />
      <position x="-69.8" y="-102.2" z="0" />
      <position x="-69.2" y="-114.2" z="0" />
      <position x="-81.7" y="-125.9" z="0" />
      <position x="-131.4" y="-120.9" z="0" />
      <position x="-160.7" y="-85.7" z="0" />
      <position x="-161.4" y="-54.7" z="0" />
      <position x="-148.2" y="-42.7" z="0" />
      <position x="-119.7" y="-34.6" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="-23.9" y="46.5" z="0" yaw="0" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="-4.7" y="136.2" z="0" yaw="-173.3" />
      </scenario>
      <scenario name="ControlLoss_3" type="ControlLoss">
        <trigger_point x="-82.8" y="44.5" z="0" yaw="176.8" />
      </scenario>
      <scenario name="ControlLoss_4" type="ControlLoss">
        <trigger_point x="-146.5" y="111.2" z="0" yaw="59.9" />
      </scenario>
      <scenario name="HardBreakRoute_5" type="HardBreakRoute">
        <trigger_point x="-62.5" y="28.5" z="0" yaw="-88.4" />
      </scenario>
      <scenario name="VehicleTurningRoute_6" type="VehicleTurningRoute">
        <trigger_point x="-70" y="-99.3" z="0" yaw="-86.6" />
      </scenario>
      <scenario name="VehicleTurningRoute_7" type="VehicleTurningRoute">
        <trigger_point x="-161.5" y="-69.7" z="0" yaw="91.7" />
      </scenario>
    </scenarios>
  </route>
</routes>
